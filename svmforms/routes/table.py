"""The route of each built-in builder.

A route is filed under the fingerprint of the code that it was derived from. Once a builder is
edited, in a copy or in this package, nothing here matches it and it is solved as it stands. So
an edit can never be answered with the solution to the unedited problem.
"""

from svmforms.routes import any_loss, duals, reductions
from svmforms.routes.common_form import Route

ROUTES: dict[str | None, Route] = {
    "f4bb3fb9": reductions.max_margin,  # max_margin
    "411303d1": reductions.hard_margin,  # hard_margin
    "dd1c118e": reductions.max_margin_budget,  # max_margin_budget
    "24ad3981": reductions.slack_budget,  # slack_budget
    "6f140b22": reductions.soft_margin,  # soft_margin
    "f715038c": reductions.soft_margin,  # weighted_soft_margin
    "f4e364d3": reductions.loss_plus_penalty(0),  # hinge_ridge
    "aa3b6846": reductions.loss_plus_penalty(1),  # hinge_lasso
    "6cc2e9b6": reductions.loss_plus_penalty(),  # hinge_elastic_net
    "ddc5e27d": reductions.loss_plus_penalty(0, tube=True),  # svr
    "c627684e": reductions.perceptron,  # perceptron
    "3c25864a": duals.svc_dual,  # svc_dual
    "ac6f430d": duals.svr_dual,  # svr_dual
    "636e732a": duals.closest_hulls,  # closest_hulls
    "0087452f": any_loss.penalized,  # penalized
}
