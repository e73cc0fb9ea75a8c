"""Whether a worker says that it is done."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._decode import decode


@dataclass(frozen=True)
class Evidence:
    """The words that show a status, which are `[start:end]` of the input."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class AgentRun:
    """One run of a coding agent, as its JSON output tells it. `cost` is in dollars."""

    agent: str
    message: str
    is_ended: bool
    fault: str | None
    cost: float | None


@dataclass(frozen=True)
class Completion:
    """What a worker claims, and how that is known. `fields` is the JSON, or the keys and values, in its text."""

    status: Literal["done", "failed", "incomplete", "unknown"]
    method: Literal["strict_json", "repaired_json", "key_value", "plain_text", "none"]
    basis: Literal["stated", "inferred"]
    evidence: Evidence | None
    fields: Any
    obstacle: Literal["impossible", "usage_limit"] | None
    run: AgentRun | None


def status(text: str, indicators: Mapping[str, Any] | None = None) -> Completion:
    """What a worker's output says of its task. When in doubt, it is not done.

    `indicators` adds words of your own: `{"keys": ["estado"], "values": {"done": ["listo"]}}`.
    """
    found = decode(_native.status(text, None if indicators is None else json.dumps(dict(indicators))))
    return Completion(
        status=found["status"],
        method=found["method"],
        basis=found["basis"],
        evidence=Evidence(**found["evidence"]) if found["evidence"] else None,
        fields=found["fields"],
        obstacle=found.get("obstacle"),
        run=AgentRun(**found["run"]) if "run" in found else None,
    )
