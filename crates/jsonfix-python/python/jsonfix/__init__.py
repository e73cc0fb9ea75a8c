"""Repairs the JSON that language models write, and says when it guessed.

>>> import jsonfix
>>> jsonfix.loads("Sure! {city: 'Tartu', founded: 1030,}")
{'city': 'Tartu', 'founded': 1030}
>>> jsonfix.repair('{"city": "Tar').ending
'cut'
"""

from ._errors import (
    CutError,
    GuessError,
    InputError,
    JsonFixError,
    LimitError,
    MismatchError,
    NoAnswerError,
    SchemaError,
    Violation,
)
from ._native import __version__
from ._push import Item, PushParser, Restart
from ._repair import loads, repair
from ._report import Certainty, Ending, Repair, Report
from ._schema import Schema
from ._status import AgentRun, Completion, Evidence, status

__all__ = [
    "AgentRun",
    "Certainty",
    "Completion",
    "CutError",
    "Ending",
    "Evidence",
    "GuessError",
    "InputError",
    "Item",
    "JsonFixError",
    "LimitError",
    "MismatchError",
    "NoAnswerError",
    "PushParser",
    "Repair",
    "Report",
    "Restart",
    "Schema",
    "SchemaError",
    "Violation",
    "__version__",
    "loads",
    "repair",
    "status",
]
