"""From valid JSON to Python values."""

import json
from typing import Any

from ._errors import LimitError

_DECODER = json.JSONDecoder()


def decode(text: str) -> Any:
    """The value of `text`, which is valid, so that only Python's own limits can refuse it."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise LimitError("the value is nested too deeply for Python; flatten it") from None
    except ValueError as error:
        raise LimitError(f"the value holds an integer that is too long for Python: {error}") from None
