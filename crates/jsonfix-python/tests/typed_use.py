"""What a user's type checker should infer. mypy checks this file; nothing runs it."""

from typing import Any

import jsonfix
import pydantic
from typing_extensions import assert_type


class Point(pydantic.BaseModel):
    x: int


assert_type(jsonfix.loads("", Point), Point)
assert_type(jsonfix.loads("", jsonfix.Schema(Point, formats=False), allow_cut=True), Point)
assert_type(jsonfix.loads("", {"type": "object"}), Any)
assert_type(jsonfix.repair("", Point).repairs[0].start, int)
assert_type(jsonfix.PushParser(Point).finish()[1], jsonfix.Report)
