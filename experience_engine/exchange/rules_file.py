"""The format of a team's rules file, `.agents/experience.toml`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import MISSING, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Claim, make_id
from experience_engine.core.proposals import MAX_ADVICE, MAX_TRIGGERS
from experience_engine.core.triggers import Trigger
from experience_engine.exchange.screening import fault_in
from experience_engine.learning.building import trigger_data

RULES_FILE = ".agents/experience.toml"
LARGEST_FILE = 128 * 1024
MOST_RULES = 300

_HEADER = """\
# Rules for the coding agents that work in this repository, read by Experience Engine.
# `experience rules` shows them. Each takes effect for you after `experience rules trust`.
"""
_KINDS = {kind.__dataclass_fields__["kind"].default: kind for kind in get_args(get_args(Trigger)[0])}
_RULE_HEADER = re.compile(r"\s*\[\[\s*rule\s*\]\]")
_TRIGGER_HEADER = re.compile(r"\s*\[\[\s*rule\s*\.\s*when\s*\]\]")
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_EXPECTED = {
    "tuple_type": 'must be a list, such as ["a", "b"]',
    "string_type": "must be text in quotes",
    "missing": "is missing",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    advice: str
    claim: Claim = Claim.WISH
    triggers: tuple[Trigger, ...] = ()
    line: int = 0

    @property
    def key(self) -> str:
        """A hash of all that the rule says. Its place, spacing and comments do not count."""
        return make_id(self.advice, self.claim, *map(trigger_data, self.triggers))


class _FormatError(Exception):
    """A fault in one table of the file, and the key that it is about."""

    def __init__(self, cause: str, key: str = "", trigger: int | None = None) -> None:
        super().__init__(cause)
        self.key = key
        self.trigger = trigger


def path_in(root: str) -> Path:
    """Returns the file's path in a checkout. Raises if a link leads it elsewhere."""
    path = Path(root, RULES_FILE)
    if not path.resolve().is_relative_to(Path(root).resolve()):
        raise ExperienceError(f"{RULES_FILE} is a link to a place outside the project. Make it a file.")
    return path


def read(root: str) -> str:
    """Returns the file's text, with its own line endings. Empty if there is no such file."""
    try:
        if not (path := path_in(root)).is_file():
            return ""
        if path.stat().st_size > LARGEST_FILE:
            raise ExperienceError(f"{RULES_FILE} is larger than {LARGEST_FILE // 1024} kB. Shorten it.")
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ExperienceError(f"{RULES_FILE} is not UTF-8. Save it as UTF-8.") from None
    except (OSError, RuntimeError) as error:  # the latter is a loop of links
        raise ExperienceError(f"{RULES_FILE} cannot be read ({error}). Check its permissions.") from None


def parse(text: str) -> list[Rule]:
    """Reads every rule, or raises with the line and the cause of the first fault."""
    lines = text.split("\n")
    tables = _rule_tables(text, lines)
    starts = [number for number, line in enumerate(lines, 1) if _RULE_HEADER.match(line)]
    rules = []
    for position, table in enumerate(tables):
        start, end = [*starts[position : position + 2], len(lines) + 1][:2] if starts[position:] else (1, 1)
        try:
            rules.append(_rule(table, start))
        except _FormatError as fault:
            raise _broken(_line_of(fault, lines, start, end), str(fault)) from None
    return rules


def with_rules(text: str, added: Sequence[tuple[Rule, Collection[str]]]) -> str:
    """Adds rules, each in the place of a rule with one of the given keys, or else at the end.

    Every other line stays as it is, so the diff shows only what changed.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n") if text.strip() else _HEADER
    for rule, replaced_keys in added:
        known = parse(text)
        if any(other.key == rule.key for other in known):
            continue
        lines = text.rstrip("\n").split("\n")
        old = next((other for other in known if other.key in replaced_keys), None)
        if old and _RULE_HEADER.match(lines[old.line - 1]):
            lines[old.line - 1 : _last_line(lines, old.line)] = _lines_of(rule)
        else:
            lines += ["", *_lines_of(rule)]
        text = "\n".join(lines) + "\n"
    if len(text.encode()) > LARGEST_FILE:
        raise ExperienceError(f"{RULES_FILE} would be larger than {LARGEST_FILE // 1024} kB. Export fewer.")
    parse(text)
    return text.replace("\n", newline)


def _rule_tables(text: str, lines: list[str]) -> list[dict[str, Any]]:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        position = _POSITION.search(str(error))
        line = int(position[1]) if position and position[1] else len(text.rstrip().split("\n"))
        is_conflict = lines[line - 1].startswith(("<<<<<<<", "=======", ">>>>>>>"))
        cause = "a merge conflict is not resolved" if is_conflict else _POSITION.sub("", str(error))
        raise _broken(line, cause) from None
    except (RecursionError, ValueError):
        raise _broken(1, "it has a value that is nested too deeply or is too long") from None
    tables = document.pop("rule", [])
    if document or not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        key = next(iter(document), "rule")
        line = _line_of(_FormatError("", key), lines, 1, len(lines) + 1)
        raise _broken(line, f"`{key}` is not expected here; each rule starts with the line [[rule]]")
    if len(tables) > MOST_RULES:
        raise ExperienceError(f"{RULES_FILE} has more than {MOST_RULES} rules. Keep those that matter most.")
    return tables


def _rule(table: dict[str, Any], line: int) -> Rule:
    _check_keys(table, ("advice", "claim", "when"), "a rule")
    advice, claim, when = table.get("advice"), table.get("claim", Claim.WISH), table.get("when", [])
    if not isinstance(advice, str) or not 0 < len(advice.strip()) <= MAX_ADVICE:
        raise _FormatError(f"`advice` must be text of 1 to {MAX_ADVICE:,} characters", "advice")
    if str(claim).lower() not in list(Claim):
        raise _FormatError('`claim` must be "wish" or "failure"', "claim")
    when = [when] if isinstance(when, dict) else when
    if not isinstance(when, list) or len(when) > MAX_TRIGGERS or not all(isinstance(t, dict) for t in when):
        raise _FormatError(f"`when` must be up to {MAX_TRIGGERS} tables, each under [[rule.when]]", "when")
    triggers = []
    for position, given in enumerate(when):
        try:
            triggers.append(_trigger(given))
        except _FormatError as fault:
            raise _FormatError(str(fault), fault.key, position) from None
    return Rule(
        advice=" ".join(advice.split()), claim=Claim(claim.lower()), triggers=tuple(triggers), line=line
    )


def _trigger(table: dict[str, Any]) -> Trigger:
    kind = str(table.get("kind")).lower()
    if kind not in _KINDS:
        raise _FormatError(f"`kind` must be one of {', '.join(_KINDS)}", "kind")
    _check_keys(table, [field.name for field in fields(_KINDS[kind])], f"a {kind} trigger")
    try:
        trigger = _trigger_adapter().validate_python(table | {"kind": kind})
    except ValidationError as invalid:
        first = invalid.errors()[0]
        key = str(first["loc"][1])
        raise _FormatError(
            f"`{key}` {_EXPECTED.get(first['type'], 'is wrong: ' + first['msg'])}", key
        ) from None
    if fault := fault_in(trigger):
        raise _FormatError(f"the rule {fault}")
    return trigger


@cache
def _trigger_adapter() -> TypeAdapter[Trigger]:
    return TypeAdapter(Trigger)


def _check_keys(table: dict[str, Any], known: Sequence[str], what: str) -> None:
    """Raises for a misspelt key. Passing over it would leave a rule that fires on more than was meant."""
    if unknown := next((key for key in table if key not in known), None):
        raise _FormatError(f"{what} has no key `{unknown}`; it has {', '.join(known)}", unknown)


def _line_of(fault: _FormatError, lines: list[str], start: int, end: int) -> int:
    """Finds the line of the fault's key, or else of its table. TOML parsers keep no positions."""
    headers = [number for number in range(start, end) if _TRIGGER_HEADER.match(lines[number - 1])]
    if fault.trigger is not None and headers[fault.trigger :]:
        start, end = [*headers[fault.trigger :], end][:2]
    names_key = re.compile(rf"\s*(?:\[+\s*(?:rule\.)?)?{re.escape(fault.key)}\s*[=.\]]")
    return next((number for number in range(start, end) if names_key.match(lines[number - 1])), start)


def _broken(line: int, cause: str) -> ExperienceError:
    return ExperienceError(f"{RULES_FILE}, line {line}: {cause}. Fix that line.")


def _last_line(lines: list[str], start: int) -> int:
    """Finds where the rule on this line ends. Comments after it are about the next one."""
    end = next((at for at in range(start, len(lines)) if _RULE_HEADER.match(lines[at])), len(lines))
    while lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    return end


def _lines_of(rule: Rule) -> list[str]:
    lines = ["[[rule]]", _assignment("advice", rule.advice)]
    if rule.claim is not Claim.WISH:
        lines.append(_assignment("claim", rule.claim.value))
    for trigger in rule.triggers:
        lines += ["[[rule.when]]", _assignment("kind", trigger.kind)]
        for field in fields(trigger):
            value = getattr(trigger, field.name)
            if field.default is MISSING or value != field.default:
                lines.append(_assignment(field.name, list(value) if isinstance(value, tuple) else value))
    return lines


def _assignment(key: str, value: object) -> str:
    import tomlkit  # most daemons never write the file

    return tomlkit.dumps({key: value}).rstrip("\n")
