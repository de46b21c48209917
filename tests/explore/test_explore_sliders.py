"""Values that the explorer works out: printed ones typed back, linked ones and default budgets."""

import re

import cvxpy as cp
import numpy as np
import pytest

import svmforms as sf
from svmforms.explore.gestures import perform
from svmforms.explore.picture import picture_of

WINE = sf.datasets.wine(classes=[1, 2], features=["Proline", "Alcohol"])
FOUR_FORMS = sf.slack_budget, sf.soft_margin, sf.hinge_ridge, sf.nu_svc
NAMES = {"L": "L", "C": "C", "λ": "lam", "ν": "nu"}


def printed(explorer, panel):
    note = picture_of(explorer._scene)["panels"][panel]["fit"]["notes"][1]
    return {NAMES[symbol]: float(text) for symbol, text in re.findall(r"(\w) = ([^,]+)", note)}


def are_one(fits):
    supports = {tuple(fit.support) for fit in fits}
    margins = [fit.margin for fit in fits]
    return sf.compare(fits).same_classifier and len(supports) == 1 and np.ptp(margins) < 1e-8


def test_the_printed_budget_gives_the_same_classifier_all_along_the_slider_of_C():
    explorer = sf.explore(*WINE, sf.slack_budget, sf.soft_margin)
    for C in np.logspace(-3, 3, 41):
        explorer.update(C=C)
        perform(explorer._scene, {"kind": "type", "name": "L", "value": printed(explorer, 1)["L"]})
        assert are_one(explorer.fits), C


@pytest.mark.parametrize("L", [11.5, 16.8])  # At the second, many ρ and β₀ are optimal for ν.
def test_every_printed_equivalent_stands_for_its_exact_value(L):
    explorer = sf.explore(*WINE, *FOUR_FORMS, L=L)
    explorer.update(**printed(explorer, 0))
    assert are_one(explorer.fits)


def test_the_printed_least_slack_is_a_budget_but_other_numbers_are_taken_as_they_are():
    explorer = sf.explore(*WINE, sf.slack_budget)
    assert "slack is 10.35." in repr(explorer)
    explorer.update(L=10.35)
    assert explorer.fits[0].slack.sum() == pytest.approx(10.3518, abs=1e-4)
    for L in 10.351, 10.4, 10:
        explorer.update(L=L)
        assert explorer.parameters == {"L": L}


@pytest.mark.parametrize(
    ("name", "values"),
    [("L", [0.04, 1.2, 9]), ("C", [0.0112, 0.3, 50]), ("lam", [0.1, 89.1]), ("nu", [0.1, 0.33])],
)
def test_any_linked_slider_leads_and_the_panels_stay_one_classifier(name, values):
    X, y = sf.datasets.separable()
    explorer = sf.explore(X, y, *FOUR_FORMS)
    explorer.link()
    for value in values:
        explorer.update(**{name: value})
        assert explorer.parameters[name] == value
        assert are_one(explorer.fits)
        for form, fit in zip(FOUR_FORMS, explorer.fits, strict=True):
            assert fit.objective == pytest.approx(form(X, y, **fit.parameters).solve().objective)
    explorer.add([0.3, 0.1], -1)
    assert explorer.parameters[name] == values[-1]
    assert are_one(explorer.fits)
    assert "panels 1, 2, 3 and 4 are the same classifier" in repr(explorer)


@pytest.mark.slow
@pytest.mark.parametrize("data", [WINE, sf.datasets.overlapping(), sf.datasets.separable()])
@pytest.mark.parametrize("leader", range(4), ids=NAMES.values())
def test_a_linked_slider_swept_to_both_ends_leaves_no_follower_without_a_fit(data, leader):
    explorer = sf.explore(*data, *FOUR_FORMS)
    explorer.link()
    slider = picture_of(explorer._scene)["sliders"][leader]
    low, high = slider["usable"] or (0, np.inf)
    usable = [stop for stop in slider["stops"] if low < stop < high]
    ends = slider["stops"][0], slider["stops"][-1]
    for value in sorted({*usable[::20], usable[-1], *ends}):
        perform(explorer._scene, {"kind": "slide", "name": slider["name"], "value": value})
        fits = explorer.fits
        if fits[leader] is None:
            assert value not in usable
            fits = fits[:leader] + fits[leader + 1 :]
        assert None not in fits, value
        assert sf.compare(fits).same_classifier, value


@pytest.mark.parametrize(("data", "L"), [(WINE, 67), (sf.datasets.overlapping(), 69.5)])
def test_at_the_highest_nu_its_panel_shows_the_leaders_classifier_and_says_so(data, L):
    explorer = sf.explore(*data, sf.slack_budget, sf.nu_svc)
    explorer.link()
    explorer.update(L=L)
    assert explorer.messages == ("", "")
    assert are_one(explorer.fits)
    notes = picture_of(explorer._scene)["panels"][1]["fit"]["notes"]
    assert notes[-1] == "many other classifiers share this ν: this is the fit of panel 1"


def test_no_fit_is_lent_to_another_kernel_or_an_edited_problem_or_beyond_the_highest_nu():
    X, y = sf.datasets.separable(12)
    curved = sf.nu_svc_dual(X, y, nu=0.5, kernel=sf.kernels.rbf(1))
    level = sf.nu_svc(X, y, nu=0.5).subject_to(lambda v: [v.beta[0] == 0])
    explorer = sf.explore(X, y, sf.soft_margin, curved, level, C=1e-3)
    explorer.link()
    assert explorer.parameters["nu"] == 1
    assert explorer.fits[0] not in explorer.fits[1:]

    explorer = sf.explore(*WINE, sf.slack_budget, sf.nu_svc, L=67, nu=0.95)
    assert explorer.messages[1].startswith("ν is too large")


def test_a_reset_with_no_edits_leaves_nothing_to_undo():
    explorer = sf.explore([[0, 0], [4, 0]], ["no", "yes"], sf.soft_margin)
    explorer.update(C=3)
    explorer.reset()
    assert not picture_of(explorer._scene)["canUndo"]


def test_the_last_slider_set_leads_and_unlinking_leaves_the_values_where_they_are():
    explorer = sf.explore(*WINE, sf.slack_budget, sf.soft_margin)
    explorer.update(L=20)
    explorer.link()
    linked = explorer.parameters
    assert explorer.linked
    assert linked == {"L": 20, "C": explorer.fits[0].equivalents.C}
    explorer.reset()
    assert explorer.parameters == pytest.approx({"L": 11.091279, "C": 1})
    explorer.link(False)
    explorer.update(C=5)
    assert explorer.parameters == pytest.approx({"L": 11.091279, "C": 5})


def test_a_leader_with_no_solution_leaves_the_others_waiting():
    explorer = sf.explore(*WINE, sf.slack_budget, sf.soft_margin)
    explorer.link()
    explorer.update(L=1)
    assert explorer.parameters == {"L": 1, "C": 1}
    assert "the other sliders wait" in repr(explorer)
    explorer.link()
    assert are_one(explorer.fits)


@sf.classifier
def mean_loss(X, y, *, C):
    beta0, beta = cp.Variable(name="beta0"), cp.Variable(2, name="beta")
    loss = cp.sum(cp.pos(1 - cp.multiply(y, beta0 + X @ beta))) / len(y)
    return cp.Problem(cp.Minimize(cp.sum_squares(beta) + C * loss))


def test_a_students_own_convention_for_C_is_followed():
    explorer = sf.explore(*WINE, sf.hinge_ridge, mean_loss)
    explorer.update(lam=2)
    explorer.link()
    assert explorer.parameters["C"] == pytest.approx(130)  # 2n/λ
    assert are_one(explorer.fits)


@sf.classifier
def nu_with_slack(X, y, *, nu):
    w, b, r, xi = cp.Variable(2), cp.Variable(), cp.Variable(nonneg=True), cp.Variable(len(y))
    objective = cp.Minimize(cp.sum_squares(w) / 2 - nu * r + cp.sum(xi) / len(y))
    return cp.Problem(objective, [cp.multiply(y, X @ w - b) >= r - xi, xi >= 0])


@sf.classifier
def nu_with_hinges(X, y, *, nu):
    w, b, r = cp.Variable(2), cp.Variable(), cp.Variable()
    loss = cp.sum(cp.pos(r - cp.multiply(y, X @ w + b))) / len(y)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 - nu * r + loss), [r >= 0])


@pytest.mark.parametrize("builder", [sf.nu_svc, nu_with_slack, nu_with_hinges])
def test_a_nu_svm_with_many_optima_shows_the_leaders_in_any_notation(builder):
    explorer = sf.explore(*WINE, sf.slack_budget, builder)
    explorer.link()
    explorer.update(L=16.8)
    assert explorer.parameters["nu"] * 130 == pytest.approx(34)
    assert are_one(explorer.fits)


def test_a_kernels_panel_follows_one_with_its_kernel_and_is_not_claimed_for_a_line():
    kernel = sf.kernels.rbf(1)
    explorer = sf.explore(*WINE, sf.soft_margin, sf.svc_dual, sf.nu_svc_dual, kernel=kernel)
    explorer.link()
    assert are_one(explorer.fits[1:])
    assert "panels 2 and 3 are the same classifier." in repr(explorer)


def test_a_link_that_cannot_be_made_says_why():
    with pytest.raises(sf.InputError, match="two sliders"):
        sf.explore(*WINE, sf.soft_margin).link()
    explorer = sf.explore(*WINE, sf.slack_budget, sf.soft_margin)
    with pytest.raises(sf.InputError, match="True or False"):
        explorer.link("C")
    explorer.link()
    with pytest.raises(sf.InputError, match="Give only one"):
        explorer.update(L=20, C=3)
    assert explorer.parameters["C"] == 1


@pytest.mark.parametrize("builder", [sf.slack_budget, sf.max_margin_budget, sf.nu_svc])
def test_a_default_budget_moves_aside_and_comes_back_but_a_chosen_one_runs_out(builder):
    X, y = sf.datasets.separable()
    explorer = sf.explore(X, y, builder)
    start, row = explorer.parameters, np.flatnonzero(y > 0)[0]
    for place in np.linspace(X[row], 4 * X[y < 0].min(axis=0), 8):
        explorer.move(row, place)
        assert explorer.messages == ("",)
    explorer.move(row, X[row])
    assert explorer.parameters == start

    explorer.update(**start)
    for chosen in explorer, sf.explore(X, y, builder, **start):
        chosen.move(row, place)
        assert chosen.fits == (None,)


def test_a_default_budget_shrinks_with_the_smaller_class():
    X, y = sf.datasets.separable()
    explorer = sf.explore(X, y, sf.slack_budget)
    assert explorer.parameters["L"] > 2
    for row in np.flatnonzero(y > 0)[:0:-1]:
        explorer.delete(row)
    assert explorer.messages == ("",)


@pytest.mark.slow
@pytest.mark.parametrize("data", [sf.datasets.separable, sf.datasets.overlapping])
def test_a_fit_that_sets_out_from_the_last_one_is_that_of_a_fresh_solve(data):
    builders = sf.hard_margin, sf.slack_budget, sf.soft_margin, sf.max_margin_budget
    explorer, rng = sf.explore(*data(40), *builders), np.random.default_rng(0)
    for step in range(24):
        if step % 8 == 7:
            explorer.reset()
        explorer.move(step, explorer.X[step] + rng.normal(size=2) * 10 ** rng.uniform(-2, 1))
        explorer.update(C=10 ** rng.uniform(-4, 5), L=rng.uniform(0, 30))
        for form, fit in zip(explorer.formulations, explorer.fits, strict=True):
            if fit is None:
                with pytest.raises((sf.NotSeparableError, sf.BudgetError)):
                    form.solve()
                continue
            fresh = form.solve()
            assert [fit.beta0, *fit.beta] == pytest.approx([fresh.beta0, *fresh.beta], abs=1e-8)
            assert fit.support.tolist() == fresh.support.tolist()
