"""Schemas: dicts, and pydantic's models, which are known by their methods so that pydantic is optional."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, Generic, Protocol, TypeAlias, TypeVar, overload

from . import _native
from ._decode import decode
from ._errors import MismatchError, SchemaError, Violation

# Compiling takes far longer than a repair, and most programs pass the same few schemas again and again.
_CACHED_SCHEMAS = 128


class Model(Protocol):
    """What is needed of a pydantic model."""

    @classmethod
    def model_json_schema(cls) -> dict[str, Any]: ...

    @classmethod
    def model_validate_json(cls, json_data: str, /) -> Any: ...


ModelT = TypeVar("ModelT", bound=Model)
ValueT_co = TypeVar("ValueT_co", covariant=True)
JsonSchema: TypeAlias = Mapping[str, Any] | bool


@lru_cache(_CACHED_SCHEMAS)
def _compile(source: str, formats: bool) -> _native.Schema:
    return _native.Schema(source, formats)


@lru_cache(_CACHED_SCHEMAS)
def _source_of_model(model: type[Model]) -> str:
    # A default or a bound may be infinite, which JSON cannot say, and the model checks its own bounds.
    text = json.dumps(model.model_json_schema())
    return _source_of(json.loads(text, object_hook=_without_infinities))


def _without_infinities(members: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if not isinstance(value, float) or math.isfinite(value)}


def _source_of(schema: JsonSchema) -> str:
    try:
        return json.dumps(schema if isinstance(schema, bool) else dict(schema), allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise SchemaError(f"the schema is not JSON: {error}; use only dicts, lists and scalars") from None


def _pointer(steps: Iterable[object]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


class Schema(Generic[ValueT_co]):
    """A compiled JSON Schema or pydantic model. With `formats=False`, formats such as `date` are not checked."""

    @overload
    def __init__(self: Schema[ModelT], schema: type[ModelT], *, formats: bool = True) -> None: ...

    @overload
    def __init__(self: Schema[Any], schema: JsonSchema, *, formats: bool = True) -> None: ...

    def __init__(self, schema: type[Model] | JsonSchema, *, formats: bool = True) -> None:
        self._formats = formats
        self._model: type[Model] | None = None
        if isinstance(schema, Mapping | bool):
            self._source = _source_of(schema)
        elif isinstance(schema, type) and hasattr(schema, "model_json_schema"):
            self._model = schema
            self._source = _source_of_model(schema)
        else:
            raise TypeError(f"a schema is a dict or the class of a pydantic 2 model, not {schema!r:.80}")
        self._compiled = _compile(self._source, formats)

    def _build(self, text: str) -> Any:
        """The value of `text`, which fits the JSON Schema. A model's own validators may still refuse it."""
        if self._model is None:
            return decode(text)
        try:
            return self._model.model_validate_json(text)
        except ValueError as error:
            details: list[Any] = error.errors() if hasattr(error, "errors") else [{"loc": (), "msg": str(error)}]
            violations = tuple(Violation(_pointer(detail["loc"]), detail["msg"]) for detail in details)
            first = violations[0]
            place = f"at {first.path}: " if first.path else ""
            mismatch = MismatchError(
                f"the value does not fit {self._model.__name__}: {place}{first.message}; ask the model again"
            )
            mismatch.violations = violations
            raise mismatch from error

    def __reduce__(self) -> tuple[object, ...]:
        return partial(Schema, formats=self._formats), (self._model or json.loads(self._source),)

    def __repr__(self) -> str:
        return f"Schema({self._model.__name__ if self._model else self._source})"


SchemaLike: TypeAlias = Schema[Any] | type[Model] | JsonSchema


def as_schema(schema: SchemaLike) -> Schema[Any]:
    return schema if isinstance(schema, Schema) else Schema(schema)
