"""The one shape in which a model answers, whichever way it is reached."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from experience_engine.core.errors import ExperienceError
from experience_engine.core.proposals import MAX_TRIGGERS
from experience_engine.core.triggers import Trigger
from experience_engine.memory.prompts import json_in
from experience_engine.providers.base import Schema

RULES_IN_CHECK = [2, 5, 7]
"""The practice messages of `prompts/answer.md` that are rules. A model that cannot tell is not heeded."""
MAX_ITEMS = 100
_TRIGGER_CLASSES = {
    cls.__name__.removesuffix("Trigger").lower(): cls for cls in get_args(get_args(Trigger)[0])
}
_TRIGGERS: TypeAdapter[Trigger] = TypeAdapter(Trigger)


class UnusableAnswerError(ExperienceError):
    """Nothing of the answer can be used."""


class _FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, str_max_length=2000)


class Quote(_FrozenModel):
    message: str
    words: str


class _WithTriggers(_FrozenModel):
    triggers: tuple[Trigger, ...] = Field(default=(), max_length=MAX_TRIGGERS)

    @field_validator("triggers", mode="before")
    @classmethod
    def _read_each(cls, given: object) -> object:
        return [read_trigger(one) for one in given] if isinstance(given, list) else given


class New(_WithTriggers):
    claim: Literal["wish", "failure"]
    advice: str
    said: tuple[Quote, ...] = ()
    bad: str = ""
    good: str = ""
    worked_before: bool = False
    replaces: tuple[str, ...] = ()


class Update(_WithTriggers):
    lesson: str
    advice: str = ""
    said: tuple[Quote, ...] = ()


class Merge(_FrozenModel):
    lessons: tuple[str, ...]
    advice: str


class Drop(_FrozenModel):
    lesson: str


class Lift(_FrozenModel):
    lesson: str
    said: tuple[Quote, ...]


class SkillName(_FrozenModel):
    skill: str
    name: str
    description: str


Item = New | Update | Merge | Drop | Lift | SkillName
_SECTIONS: dict[str, type[Item]] = {
    "drop": Drop,
    "lift": Lift,
    "update": Update,
    "new": New,
    "merge": Merge,
    "skills": SkillName,
}
"""In the order in which they are applied."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One item of an answer, as it was written and as it was read."""

    section: str
    written: object
    item: Item | None
    fault: str = ""
    """Why it could not be read."""


def read_answer(reply: str) -> list[Entry]:
    """Raises `UnusableAnswerError` unless the reply has the right outline and passes the check."""
    answer = json_in(reply[reply.find("{") : reply.rfind("}") + 1])  # some models talk around it
    if not isinstance(answer, dict):
        raise UnusableAnswerError("it is not one JSON object")
    check = answer.get("check")
    if not isinstance(check, list) or sorted(map(str, check)) != list(map(str, RULES_IN_CHECK)):
        raise UnusableAnswerError("its `check` does not tell the practice rules from the other messages")
    sections = {name: answer.get(name) or [] for name in _SECTIONS}
    if not all(isinstance(items, list) and len(items) <= MAX_ITEMS for items in sections.values()):
        raise UnusableAnswerError(f"each of its sections must be a list of at most {MAX_ITEMS} items")
    return [_entry(name, written) for name, items in sections.items() for written in items]


def read_trigger(written: object) -> Trigger:
    """Raises `ValueError` for a field that its kind lacks: without it, the trigger would be wider."""
    if not isinstance(written, dict) or str(written.get("kind")) not in _TRIGGER_CLASSES:
        raise ValueError(f"a trigger is an object whose `kind` is one of {', '.join(_TRIGGER_CLASSES)}")
    given = _without_blanks(written)
    known = {field.name for field in fields(_TRIGGER_CLASSES[given["kind"]])}
    if unknown := [name for name, value in given.items() if name not in known and value is not False]:
        raise ValueError(f"a {given['kind']} trigger has no field `{unknown[0]}`")
    return _TRIGGERS.validate_python({"program": "", **given})


def _entry(section: str, written: object) -> Entry:
    given = {"lesson": written} if section == "drop" and isinstance(written, str) else written
    try:
        item = _SECTIONS[section].model_validate(_without_blanks(given) if isinstance(given, dict) else given)
    except ValidationError as error:
        return Entry(section, written, None, fault="; ".join(_faults(error)))
    return Entry(section, written, item)


def _without_blanks(written: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in written.items() if value not in (None, "", [])}


def _faults(error: ValidationError) -> Iterator[str]:
    for fault in error.errors()[:3]:
        yield f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"


def answer_schema() -> Schema:
    """Written flat, with no unions or references, which is the part of JSON Schema that providers share."""
    text, flag = {"type": "string"}, {"type": "boolean"}
    texts = {"type": "array", "items": text}
    by_type = {str: text, bool: flag, tuple[str, ...]: texts}
    trigger = {
        name: by_type.get(hint, text)
        for cls in _TRIGGER_CLASSES.values()
        for name, hint in get_type_hints(cls).items()
        if name not in ("missing", "missing_path", "any_number")
    }
    triggers = _objects(["kind"], **{"kind": text} | trigger)
    said = _objects(["message", "words"], message=text, words=text)
    grounds = {"said": said, "bad": text, "good": text, "worked_before": flag, "replaces": texts}
    sections = {
        "check": {"type": "array", "items": {"type": "integer"}},
        "new": _objects(["claim", "advice"], claim=text, advice=text, triggers=triggers, **grounds),
        "update": _objects(["lesson"], lesson=text, said=said, advice=text, triggers=triggers),
        "merge": _objects(["lessons", "advice"], lessons=texts, advice=text),
        "drop": texts,
        "lift": _objects(["lesson", "said"], lesson=text, said=said),
        "skills": _objects(["skill", "name", "description"], skill=text, name=text, description=text),
    }
    return {"type": "object", "properties": sections, "required": ["check"]}


def _objects(required: list[str], /, **properties: object) -> Schema:
    return {"type": "array", "items": {"type": "object", "properties": properties, "required": required}}
