"""A hint for each mistake. Each says where to look, and none gives the line to write."""

HINTS = {
    "missing-half": "Compare the constant in front of the quadratic term with the statement's.",
    "extra-half": "Compare the constant in front of the quadratic term with the statement's.",
    "mean-slack": "Your loss counts for n times too little. Does the statement average it?",
    "summed-slack": (
        "Your loss counts for n times too much. How does the statement combine the points?"
    ),
    "unsquared-norm": "Check the power on the norm of the coefficients.",
    "squared-hinge": "Twice the slack costs you four times as much. Should it?",
    "wrong-penalty": "Check which norm measures the coefficients, and what weight it has.",
    "penalized-intercept": (
        "Shifting all the data changes your slope. Which coefficients should the penalty see?"
    ),
    "parameter-ignored": (
        "Your answer stays the same when a parameter changes. Is each one used? A class gets only "
        "those that it names as the statement does."
    ),
    "parameter-inverted": "Your parameter pushes the wrong way. Which term should it multiply?",
    "negative-slack": (
        "A point far on the right side earns you a refund. What range can slack take?"
    ),
    "shared-slack": "Only your worst point matters. How many slack variables should there be?",
    "no-intercept": "Your f is always 0 at the origin. What is missing from it?",
    "zero-margin": (
        "Setting every coefficient to 0 satisfies your problem. How far out must a point be?"
    ),
    "tube-width": "Is ε the whole width of the tube, or its reach on each side?",
    "zero-one-labels": "One class has no say in your answer. What values must the labels take?",
    "broadcast-labels": "Print the shape of your product of labels and fitted values. Is it n?",
    "data-ignored": (
        "Your answer is the same for different data. Does it use the X and y passed in?"
    ),
    "missing-upper-bound": (
        "Nothing limits the pull of a single point. Where does C enter the dual?"
    ),
    "missing-equality": "The primal's intercept leaves a condition on α. Is it there?",
    "missing-label-product": "Your quadratic term is blind to the classes. Write β in terms of α.",
    "intercept-from-bound-vectors": (
        "Only the intercept is wrong. Which support vectors lie exactly on the margin?"
    ),
    "intercept-from-all-points": "Only the intercept is wrong. For which points is y f(x) known?",
    "wrong-intercept": "Check how you find β₀, and that the statement has one.",
    "missing-constraint": "Count your constraints, and the statement's.",
    "wrong-weight": "Compare the constant in front of each term with the statement's.",
    "not-converged": (
        "Take more steps, or smaller ones near the end. If the gap does not shrink, check each "
        "step against the problem."
    ),
    "not-attempted": "Write your answer in place of the stub, and run its cell.",
    "stalled": "Either the machine was very busy, or your code waits for something.",
    "not-installed": "It cannot be graded until that is installed, or your answer does without it.",
    "machine-fault": "This is the computer's fault, and says nothing of your answer.",
    "gamma-as-sigma": (
        "A larger γ should make the kernel narrower. Check where it goes in the exponent."
    ),
    "kernel-width": "Compare the factor in your kernel's exponent with the statement's.",
    "unsquared-distance": "Check the power on the distance in your kernel.",
    "extra-constraint": "Your problem forbids something that the statement only puts a price on.",
    "wrong-gradient": (
        "Move one coefficient a little. Does your objective change as your gradient says?"
    ),
    "flipped-sign": "Your f has the right shape and the wrong sign. Which way should it point?",
    "flipped-intercept": "Your slope is right. Is the intercept added or subtracted?",
    "not-convex": (
        "Look for a product of variables, or a curved equality. A Gram matrix may need "
        "cp.psd_wrap, since rounding can make it look indefinite."
    ),
    "not-finite": "Return numbers. Was the problem solved, and what was its status?",
    "raised": "Read the error. Does your code run from the top, and on data of any shape?",
    "timed-out": "Look for a loop that may never end.",
    "missing-function": "Check the function's name, and that the code which defines it runs.",
    "forbidden-import": "Write the problem yourself, without that module.",
}
UNLISTED = "Compare your objective and each constraint with the statement, term by term."
WRONG_NUMBER = "Check each step, and keep more digits on the way."
