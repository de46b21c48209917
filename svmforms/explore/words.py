"""What the explorer says about a scene."""

from __future__ import annotations

import numpy as np

from svmforms.explore.equivalence import PRINTED_DIGITS, setting_in
from svmforms.explore.scene import Scene
from svmforms.explore.sliders import CONVERTIBLE, SYMBOLS
from svmforms.inputs.parameters import title
from svmforms.inputs.wording import and_joined
from svmforms.plot.points import margin_in_words
from svmforms.results.fit import MISCLASSIFIED, ClassifierFit
from svmforms.studies.sameness import group_alike


def title_of(scene: Scene, position: int) -> str:
    """Name a panel's formulation, with its current parameters."""
    panel = scene.panels[position]
    parameters = panel.parameters_at(scene.settings(position)) | {"basis": panel.design.basis}
    if str(parameters.get("indefinite")) == "raise":
        del parameters["indefinite"]
    return title(panel.name, {name: each for name, each in parameters.items() if each is not None})


def status_of(scene: Scene) -> str:
    """Say how many points there are, whether a line separates them, and what a link has done."""
    count = _counted(len(scene.points), "point")
    if scene.data.standardized:
        count += ", standardised"
    if not scene.sample.has_both_classes:
        return f"{count}. There is nothing to separate."
    verdict = "A line separates the classes"
    if lowest := scene.budgets()[0]:
        verdict = f"No line separates the classes: the least total slack is {_printed(lowest)}"
    status = f"{count}. {verdict}."
    return status if scene.leader is None else f"{status} {_link_verdict(scene, scene.leader)}"


def link_caption(scene: Scene) -> str:
    """Name the switch that links the sliders. It is empty if there are not two to link."""
    symbols = list(dict.fromkeys(scene.sliders[name].symbol for name in scene.link.names))
    if len(scene.link.names) < 2:
        return ""
    return f"Keep {and_joined(symbols) if len(symbols) > 1 else f'each {symbols[0]}'} equivalent"


def summary_of(fit: ClassifierFit) -> str:
    """Give the line above a plot."""
    return f"{margin_in_words(fit)}, {_counted(len(fit.support), 'support vector')}"


def notes_on(scene: Scene, position: int, fit: ClassifierFit, lender: int | None) -> list[str]:
    """Give the lines under a plot."""
    errors = _counted(int(np.sum(fit.roles == MISCLASSIFIED)), "error")
    notes = [f"total slack {_printed(fit.slack.sum())}, {errors}"]
    if fit.equivalents is not None and hasattr(fit, "beta"):  # L has no kernel form.
        values = {
            SYMBOLS.get(name, name): setting_in(fit.equivalents, name) for name in CONVERTIBLE
        }
        notes.append("same as " + ", ".join(f"{k} = {_printed(v)}" for k, v in values.items()))
        if fit.equivalents.nu is None and lender is None:
            notes.append("many other classifiers share this ν")
    if lender is not None:
        notes.append(f"many other classifiers share this ν: this is the fit of panel {lender + 1}")
    for name in sorted(scene.left_to_us):
        slider = scene.sliders[name]
        if position in slider.panels and scene.values[name] != slider.start:
            notes.append(f"{slider.symbol} has moved from {slider.start:g} to keep a solution")
    return notes


def _link_verdict(scene: Scene, leader: str) -> str:
    """Say which panels really are one classifier. A kernel or a lasso keeps a panel apart."""
    symbol = scene.sliders[leader].symbol
    if not scene.link.sources(leader, scene.values):
        return f"This {symbol} has no equivalents, so the other sliders wait."
    fits = {str(k): each.fit for k, each in enumerate(scene.results(), start=1) if each.fit}
    groups = group_alike({name: fit for name, fit in fits.items() if hasattr(fit, "f")})
    groups = [group for group in groups if len(group) > 1]
    if not groups:
        return f"{symbol} leads, but no two panels are the same classifier."
    others = "".join(f", and so are {and_joined(group)}" for group in groups[1:])
    return f"{symbol} leads: panels {and_joined(groups[0])} are the same classifier{others}."


def _printed(value: float) -> str:
    return f"{value:.{PRINTED_DIGITS}g}"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
