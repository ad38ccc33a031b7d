"""Templates, and the filters by which they put records into words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from experience_engine.core.events import DAY, HOUR
from experience_engine.core.quoting import split_advice

if TYPE_CHECKING:
    from jinja2 import Environment

BASE = "/dashboard"

_TICKED = re.compile(r"`([^`\n]+)`")
_LABELLED = re.compile(r"\S* ?\[Experience[^\]]*\]: (.*?) \(id \w+\)", re.DOTALL)
# Control characters, the marks that reorder text, and half surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render(template: str, context: Mapping[str, Any]) -> str:
    return _UNPRINTABLE.sub("\ufffd", _environment().get_template(template).render(context))


def html(template: str, context: Mapping[str, Any], status: int = 200) -> HTMLResponse:
    return HTMLResponse(render(template, context), status)


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # most daemons never serve a page

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["base"] = BASE
    filters = (
        prose,
        sentence,
        rule,
        quotation,
        unlike,
        gist,
        system,
        ago,
        day,
        moment,
        number,
        count,
        duration,
    )
    environment.filters.update({function.__name__: function for function in filters})
    return environment


def prose(text: str) -> Markup:
    """Escapes text, and sets what stands between backticks as code."""
    pieces = _TICKED.split(text)
    return Markup().join(_code(piece) if odd % 2 else escape(piece) for odd, piece in enumerate(pieces))


def _code(text: str) -> Markup:
    """Keeps a short piece whole: a browser would break `--stat` after a hyphen."""
    return Markup('<code class="whole">{}</code>' if len(text) <= 20 else "<code>{}</code>").format(text)


def sentence(text: str) -> str:
    """Gives a clause a capital and a full stop."""
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def rule(advice: str) -> str:
    """Returns what to do, without the evidence that is quoted after it."""
    return split_advice(advice)[0] or advice


def quotation(advice: str) -> str:
    return advice.removeprefix(rule(advice)).strip()


def unlike(text: str, other: str) -> str:
    """Returns the lines that `other` lacks, so that a mistake and its fix differ at a glance."""
    shared = set(map(str.strip, other.splitlines()))
    own = [line for line in map(str.strip, text.splitlines()) if line and line not in shared]
    return "\n".join(own) or text


def gist(said: str) -> str:
    """Returns what an agent was told, without the label and the id around it."""
    return found[1] if (found := _LABELLED.match(said)) else said


def system(machine: str) -> str:
    return "macOS" if machine == "darwin" else machine.capitalize()


def ago(at: float, now: float) -> str:
    age = now - at
    if age >= 30 * DAY:
        return day(at)
    units = (("day", DAY), ("hour", HOUR), ("minute", 60))
    return next((f"{count(int(age // size), unit)} ago" for unit, size in units if age >= size), "just now")


def day(at: float) -> str:
    local = datetime.fromtimestamp(at).astimezone()
    return f"{local.day} {local:%b %Y}"


def moment(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().isoformat(" ", "minutes")


def number(value: int) -> str:
    return f"{value:,}"


def count(value: int, noun: str, plural: str = "") -> str:
    return f"{value:,} {noun if value == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{max(1000 * seconds, 1):.0f} ms"
    return f"{seconds:.1f} s".replace(".0 ", " ") if seconds < 120 else f"{seconds / 60:,.0f} min"
