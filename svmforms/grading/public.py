"""The public cases of a question, as text for a handout. They hold optima, and no builder."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from svmforms.errors import InputError
from svmforms.grading.questions.cases import Case, Point
from svmforms.grading.report import Rubric
from svmforms.grading.submitted.answers import Call, Rules

FORMAT = 1


@dataclass(frozen=True)
class Public:
    """All that is needed to check an answer by its distance from the optimum."""

    name: str
    signatures: dict[str, list[str]]  # for each way in which the function may be called
    cases: dict[str, list[Case]]  # likewise
    rules: Rules
    timeout: float
    tolerance: float | None
    rubric: Rubric

    def pack(self) -> str:
        """Return it as letters and digits."""
        cases = {mode: [_plain(case) for case in each] for mode, each in self.cases.items()}
        return packed(
            vars(self) | {"format": FORMAT, "cases": cases, "rubric": asdict(self.rubric)}
        )

    @classmethod
    def unpack(cls, text: str) -> Public:
        """Undo `pack`."""
        try:
            sent = unpacked(text)
        except (ValueError, TypeError, zlib.error):
            raise InputError(
                "These public cases are damaged. Copy their cell again from the handout."
            ) from None
        if sent.pop("format") > FORMAT:
            raise InputError("These public cases need a later svmforms. Upgrade it.")
        cases = {mode: [_case(case) for case in each] for mode, each in sent["cases"].items()}
        parts = {"cases": cases, "rules": Rules(*sent["rules"]), "rubric": Rubric(**sent["rubric"])}
        return cls(**sent | parts)


def packed(content: Any) -> str:
    """Turn lists, dicts, numbers and arrays into text that is safe between quotes."""
    text = json.dumps(content, default=lambda array: array.tolist())
    return base64.b64encode(zlib.compress(text.encode())).decode()


def unpacked(text: str) -> Any:
    """Undo `packed`. Arrays come back as lists."""
    return json.loads(zlib.decompress(base64.b64decode(text)))


def _plain(case: Case) -> dict[str, Any]:
    own = {each.name: getattr(case, each.name) for each in fields(case)[3:]}
    return own | {"call": Call(case.X, case.y, case.arguments).to_json()}


def _case(sent: dict[str, Any]) -> Case:
    def array(values: Any) -> Any:
        return None if values is None else np.array(values)

    X, y, arguments = Call.from_json(sent.pop("call"))[:3]
    arrays = {
        "optimum": Point(*map(array, sent["optimum"])),
        "restricted": array(sent["restricted"]),
    }
    return Case(X, array(y), arguments, **sent | arrays)
