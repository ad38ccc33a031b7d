"""Turns a request's filters into a test of cases. A request sees only the namespaces that it names."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import PlainValidator, TypeAdapter, ValidationError

from experience_engine.core.lessons import make_id
from experience_engine.skills.records import Case

Test = Callable[[Case], bool]

_FIELDS: dict[str, Callable[[Case], object]] = {
    "user_id": lambda case: case.project,
    "group_id": lambda case: group_of(case.project),
    "session_id": lambda case: session_id_of(case.session),
    "timestamp": lambda case: round(case.at, 3),
}
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "in": lambda value, among: value in among,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_DEEPEST = 16
_TIME = TypeAdapter(datetime, config={"defer_build": True})


def group_of(namespace: str) -> str:
    return make_id("group", namespace)


def session_id_of(key: str) -> str:
    return key.partition(":")[2]


@dataclass(frozen=True, slots=True)
class Selection:
    given: dict[str, Any]
    named: set[tuple[str, object]]
    passes: Test

    def names(self, namespace: str) -> bool:
        return ("user_id", namespace) in self.named or ("group_id", group_of(namespace)) in self.named


def _selection(given: Any) -> Selection:
    named: set[tuple[str, object]] = set()
    passes = _all_of(given, named, 0)
    if not any(name in ("user_id", "group_id") for name, _ in named):
        raise ValueError("user_id or group_id is required")
    return Selection(given, named, passes)


Filters = Annotated[Selection, PlainValidator(_selection)]


def _all_of(given: Any, named: set[tuple[str, object]], depth: int) -> Test:
    if not isinstance(given, dict) or depth > _DEEPEST:
        raise ValueError(f"a filter is an object, nested at most {_DEEPEST} deep")
    tests: list[Test] = []
    for name, wanted in given.items():
        if name in ("AND", "OR"):
            if not isinstance(wanted, list):
                raise ValueError(f"{name} takes a list of filters")
            tests.append(_joined(name, [_all_of(inner, named, depth + 1) for inner in wanted]))
        elif name in _FIELDS and wanted is not None:
            tests += _comparisons(name, wanted if isinstance(wanted, dict) else {"eq": wanted}, named)
    return _joined("AND", tests)


def _joined(how: str, tests: list[Test]) -> Test:
    return lambda case: (any if how == "OR" and tests else all)(test(case) for test in tests)


def _comparisons(name: str, wanted: dict[str, Any], named: set[tuple[str, object]]) -> Iterator[Test]:
    def comparison(how: str, bound: object) -> Test:
        return lambda case: _OPERATORS[how](_FIELDS[name](case), bound)

    for how, given in wanted.items():
        if how not in _OPERATORS or (how == "in") != isinstance(given, list):
            raise ValueError(f"{name} takes a value, `in` with a list, or gt, gte, lt or lte with a value")
        values = [_value(name, each) for each in (given if how == "in" else [given])]
        if how in ("eq", "in"):
            named.update((name, value) for value in values)
        yield comparison(how, set(values) if how == "in" else values[0])


def _value(name: str, given: Any) -> object:
    if name != "timestamp":
        if not isinstance(given, str):
            raise ValueError(f"{name} must be a string")
        return given
    try:
        time = _TIME.validate_python(given)
    except ValidationError:
        raise ValueError("timestamp must be seconds, milliseconds or an ISO time") from None
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp(), 3)
