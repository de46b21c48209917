"""Read each part of an answer by hand. A name in it is honoured or refused, and never dropped."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from svmforms.errors import InputError
from svmforms.grading.by_hand import text
from svmforms.grading.by_hand.text import Numbers

#: The names that a part may go by. An entry of a list has its number after the name.
SLOPES = r"(?:w|β|beta|θ|theta)"
LETTERS = {
    "line": rf"{SLOPES}|line",
    "beta0": rf"b|b0|{SLOPES}0|intercept|bias",
    "beta": SLOPES,
    "margin": r"margin|m|d|r|γ|gamma|ρ|rho|1/(?:‖|\|\|?)(?:w|β|beta)(?:‖|\|\|?)",
    "support": r"support(?: vectors)?|svs?|s|points?",
    "alpha": r"a|α|alpha|λ|lambda",
    "slack": r"slack|e|ξ|xi|ε|epsilon|ζ|zeta|s|u",
}
POINT = r"x|p|points?|#"
EVERY_POINT = r"all(?: (?:the )?points| of them)?|every point"
ANY_SUBSCRIPT = r"_?\(?[iᵢj]\)?"  # and not n, which may be the last point

HOW_TO_WRITE = {
    "line": 'Write the line as "x2 = 3x1 - 5", as "w = (3, -1), b = -5", or as (β₀, β₁, …).',
    "beta0": 'Write beta0 as one number, such as -0.429 or "-3/7".',
    "beta": 'Write beta as [3, "-1/7"] or "w1 = 3, w2 = -1/7", with a number for each feature.',
    "margin": 'Write the margin as one number, such as 0.378 or "1/sqrt(7)".',
    "support": "List the points' numbers from 1, as [1, 4], or their coordinates, as [(0, 7)].",
    "alpha": 'Give an α for each point, or name those that are not 0, as {1: "1/7", 4: "1/7"}.',
    "slack": 'Give a slack for each point, or name those that are not 0, as {4: "1/7"}.',
}


class Point(NamedTuple):
    """A point as it was named: by its number from 1, by its coordinates, or by both.

    With neither, it stands for every point.
    """

    number: float | None
    place: Numbers | None


def read_part(
    part: str, given: object, features: Sequence[str], subtracted: str = ""
) -> Numbers | list[Point] | list[tuple[Point, Numbers]]:
    """Read a part, with no knowledge of the right answer.

    `subtracted` is the problem's own name for −β₀, if it has one, as f = w·x − b does.

    Examples
    --------
    >>> read_part("line", "w2 = 3, w1 = 2, b = 1", ["x1", "x2"]).values
    array([1., 2., 3.])
    """
    named = text.named_in(given)
    if part == "support":
        return [
            point for pair in named or [("points", given)] for point in _points(*pair, features)
        ]
    if part == "margin":
        return text.read_one(given, LETTERS[part])
    if part == "beta0":
        sign = -1 if named and text.spelled(named[0][0]) == subtracted else 1
        values, leeway = text.read_one(given, LETTERS[part])
        return Numbers(sign * values, leeway)
    is_whole = len(named) == 1 and _is(named[0][0], LETTERS[part])
    if part == "line" and not isinstance(text.keyed(given), Mapping):
        is_list = is_whole and not _places(named[0][0], features, 0)  # and no feature's name
        if not is_list and (len(named) < 2 or len(text.items_of(given)) == 1):
            return text.read_line(given, features)
    if is_whole or not (named or isinstance(given, Mapping)):
        return text.read_numbers(given, LETTERS[part])
    if part in ("line", "beta"):
        return _coefficients(named, features, part == "line", subtracted)
    letters = f"{LETTERS[part]}|{POINT}"
    return [(_point(name, features, letters), text.read_one(each, "")) for name, each in named]


def _is(name: object, letters: str) -> bool:
    return bool(re.fullmatch(letters, text.spelled(name).lower()))


def _coefficients(
    named: list[tuple[object, object]], features: Sequence[str], is_line: bool, subtracted: str
) -> Numbers:
    """Put named coefficients in order, with the intercept first if they are a line's."""
    wanted = list(range(not is_line, len(features) + 1))
    for letters in [*text.letters_for(features), []]:
        places = [_places(name, letters, len(features)) for name, _ in named]
        if all(places) and sorted(k for each in places for k in each) == wanted:
            break
    else:
        names = ", ".join(str(name) for name, _ in named)
        what = "the intercept and each coefficient" if is_line else "each coefficient"
        raise text.unreadable(names, f"the names should give {what} just once")
    entries: dict[int, Numbers] = {}
    for (name, value), each in zip(named, places, strict=True):
        values, leeway = text.read_numbers(value, "") if len(each) > 1 else text.read_one(value, "")
        if len(values) != len(each):
            raise InputError(f"{name} has {len(values)} number(s), and needs {len(each)}.")
        sign = -1 if each == [0] and text.spelled(name) == subtracted else 1
        entries |= {k: Numbers(sign * values[[j]], leeway[[j]]) for j, k in enumerate(each)}
    return text.joined([entries[k] for k in wanted])


def _places(name: object, letters: Sequence[str], p: int) -> list[int]:
    """Return the entries of (β₀, β₁, …) that a name stands for."""
    for spell in text.spelled, lambda each: text.spelled(each).lower():
        if places := [k for k, each in enumerate(letters, 1) if spell(each) == spell(name)]:
            return places
    if found := re.fullmatch(rf"(?:{SLOPES}|b)(\d{{1,6}})", text.spelled(name).lower()):
        return [int(found[1])]
    return [0] if _is(name, LETTERS["beta0"]) else list(range(1, p + 1)) * _is(name, SLOPES)


def _points(name: object, value: object, features: Sequence[str]) -> list[Point]:
    """Read "points: 2, 3", or "x = 1.5" on one feature, or "x2 = (1, 4)"."""
    if len(features) == 1 and _is(name, f"x1?|{re.escape(text.spelled(features[0]).lower())}"):
        places = zip(*text.read_numbers(value, ""), strict=True)
        return [Point(None, Numbers(each[None], leeway[None])) for each, leeway in places]
    if _is(name, LETTERS["support"]):
        return [_point(item, features, POINT) for item in text.items_of(value)]
    if not _is(name, rf"(?:{POINT})\s*\d+"):
        raise text.unreadable(name, "that name has no meaning here")
    return [Point(_point(name, features, POINT).number, text.read_numbers(value, ""))]


def _point(item: object, features: Sequence[str], letters: str) -> Point:
    """Read 2, "x2", (1, 4), "all" or "αi". On one feature, a coordinate needs its brackets."""
    if _is(item, rf"{EVERY_POINT}|(?:all )?(?:{letters}){ANY_SUBSCRIPT}"):
        return Point(None, None)
    if found := re.fullmatch(rf"(?:{letters})\s*(\d{{1,6}})", text.spelled(item).lower()):
        return Point(int(found[1]), None)
    place = text.read_numbers(item, "")
    is_bracketed = text.spelled(item).startswith("(")
    if len(place.values) == 1 and not (is_bracketed and len(features) == 1):
        return Point(place.values[0], None)
    return Point(None, place)
