"""Put a builder's problem in another course's letters."""

from __future__ import annotations

from collections.abc import Mapping

from svmforms.builder.definition import Definition


def letters_in(definition: Definition) -> Mapping[str, str]:
    """Return each new name, by the one that it replaces."""
    return {}
