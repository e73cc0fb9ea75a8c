"""The exceptions. Their messages are written in Rust, in `jsonfix-bindings`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ._report import Report


class Violation(NamedTuple):
    """One way in which a value breaks its schema. `path` is a JSON Pointer, empty for the whole value."""

    path: str
    message: str


class JsonFixError(ValueError):
    """The base of this package's exceptions."""

    report: Report | None = None
    """What `repair` gives for the text, if `loads` refused a value that was cut off or a guess."""

    violations: tuple[Violation, ...] = ()
    """Where the value breaks the schema, if it does."""


class NoAnswerError(JsonFixError):
    """The text is empty, or only prose or reasoning."""


class CutError(JsonFixError):
    """The text ends before the value does."""


class GuessError(JsonFixError):
    """Another reading came close, or data was dropped."""


class MismatchError(JsonFixError):
    """There is a value, but it cannot be made to fit the schema."""


class LimitError(JsonFixError):
    """The text is too long, too deep, or in too many parts."""


class SchemaError(JsonFixError):
    """The schema cannot be used."""


class InputError(JsonFixError):
    """The text is not Unicode, or an option is not valid."""


_CLASSES: dict[str, type[JsonFixError]] = {
    "no_answer": NoAnswerError,
    "cut": CutError,
    "guess": GuessError,
    "mismatch": MismatchError,
    "limit": LimitError,
    "schema": SchemaError,
    "input": InputError,
}

# Tracebacks and pickles then use the public names.
for _class in (JsonFixError, *_CLASSES.values()):
    _class.__module__ = "jsonfix"


def from_failure(failure_json: str, report: Report | None = None) -> JsonFixError:
    """The exception for a failure of the native module, which calls this too."""
    failure = json.loads(failure_json)
    error = _CLASSES[failure["kind"]](failure["message"])
    error.violations = tuple(Violation(**violation) for violation in failure["violations"])
    error.report = report
    return error
