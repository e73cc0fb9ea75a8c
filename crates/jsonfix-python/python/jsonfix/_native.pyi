from typing import TypeAlias, final

from ._report import Certainty, Ending

__all__ = ["Changes", "Schema", "Stream", "__version__", "repair", "repair_kinds", "status"]
__version__: str

# stopped, literal_escapes, max_bytes, max_depth and max_parts
_Options: TypeAlias = tuple[bool, bool, int | None, int | None, int | None]
_Report: TypeAlias = tuple[str, Certainty, Ending, Changes]

@final
class Changes:
    def pack(self) -> tuple[list[int], list[int]]: ...

@final
class Schema:
    def __new__(cls, source: str, formats: bool) -> Schema: ...

@final
class Stream:
    def __new__(cls, options: _Options) -> Stream: ...
    def push(self, chunk: str | bytes) -> str | None: ...
    def partial(self) -> str | None: ...
    def finish(self, schema: Schema | None, stopped: bool) -> tuple[str | None, _Report]: ...

def repair(
    text: str, schema: Schema | None, options: _Options, allowed: tuple[bool, bool] | None
) -> tuple[_Report, str | None]: ...
def repair_kinds() -> list[tuple[str, str]]: ...
def status(text: str, indicators: str | None) -> str: ...
