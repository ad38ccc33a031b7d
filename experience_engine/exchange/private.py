"""Takes out what must not leave with a lesson: quotations, personal paths, secrets and flags' values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict

from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Lesson
from experience_engine.core.quoting import split_advice
from experience_engine.core.redact import redact
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger

GAP = "…"

_ROOT = r"(?:~\w*[/\\]|/|[A-Za-z]:[/\\]|\\\\|\$\{?HOME\}?/|%\w+%\\)"
_WORD = r"[^\s/\\`\"]+"
_FOLDER = rf"{_WORD}(?: {_WORD}){{0,3}}[/\\]"
"""A folder's name may have spaces: `Ann van der Berg/`."""
_LAST_PART = r"(?:[^\s/\\`\",;]*[^\s/\\`\",;.:!?)'](?: [A-ZÀ-Þ][\w'’-]*(?:\.\w+)?)*)?"
_IN_HOME = (
    rf"(?:~\w*|\$\{{?HOME\}}?|/Users|/home|[A-Za-z]:\\Users)[/\\](?:{_FOLDER})*(?!{_FOLDER})"
    rf"(?:[\w'’-]+ ){{1,3}}(?=[A-ZÀ-Þ]|[\w-]+\.\w){_LAST_PART}"
)
"""People put spaces in their own names and files', so a name or an extension that soon follows goes too."""
_PERSONAL = re.compile(
    rf"(?<=`){_ROOT}[^`\n/\\]+[/\\][^`\n]*(?=`)|(?<=\"){_ROOT}[^\"\n]+(?=\")"
    r"|\w+://[^\s`]+|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]*\w"
    rf"|(?<![\w*./\\)}}>…-])(?:{_IN_HOME}|{_ROOT}(?=[\w.])(?!dev/null\b)(?:{_FOLDER})*{_LAST_PART})"
)
_IN_PROJECT = re.compile(
    r"(?<=`)[\w.*@-]+[/\\][^`\n]*(?=`)"
    rf"|(?<![\w.-])(?:\.\.?[/\\](?:{_FOLDER})*|[\w.-]+[/\\](?:{_FOLDER})+(?=\w)|[\w.-]+[/\\](?=[\w-]+\.\w)){_LAST_PART}"
)
_SHORT_FLAG = re.compile(r"""(?<![^\s`'"(|:])(-[A-Za-z])("[^"]*"|'[^']*'|[^\s`|]*[^\s`|.,;:!?)])""")
_BUNDLE = re.compile(r"[A-Za-z]{1,2}|\d{1,2}")
_LONG_OPTION = re.compile(r"[a-z][a-z-]*")
_ONE_DASH_PROGRAMS = re.compile(r"\b(?:ffmpeg|find|go|gofmt|java|openssl|terraform|tofu|xcodebuild)\b")
"""These spell long options with one dash, as in `go test -race`."""
_QUOTED = re.compile(r'"([^"]+ [^"]+ [^"]+)"')


def own_words(lesson: Lesson, advice: str, root: str = "") -> str:
    """Returns the advice without its evidence or anything personal. Paths under `root` become relative."""
    words = split_advice(redact(advice))[0]
    said = [*(source.words for source in lesson.sources), *(example.reason for example in lesson.examples)]
    quotes = (
        quote.rstrip(GAP) for quote in _QUOTED.findall(words) if not lesson.is_personal or ': "' in words
    )
    if not words or any(quote[:40] in " ".join(text.split()) for quote in quotes for text in said):
        raise ExperienceError(
            f"{lesson.short_id} quotes a message of yours. "
            f"Put it in other words with `experience edit {lesson.short_id} --advice`."
        )
    if root.strip("/"):
        words = words.replace(f"{root}/", "")
    programs = " ".join((words, *(trigger.describe() for trigger in lesson.triggers)))
    return _PERSONAL.sub(GAP, _without_flag_values(words, programs))


def fix_in_words(lesson: Lesson, fix: Trigger | None) -> str:
    """Gives a sentence to add in place of the quoted call that worked, if the lesson quoted one."""
    if fix is None or "This worked: " not in lesson.advice or private_part(fix):
        return ""
    return f" What works is {fix.describe()}."


def without_project_paths(words: str) -> str:
    return _IN_PROJECT.sub(GAP, words)


def private_part(trigger: Trigger) -> str:
    """Names what a trigger holds that must not leave. Empty if it holds nothing of the kind."""
    program = trigger.program if isinstance(trigger, CommandTrigger) else trigger.describe()
    for entry in entries(trigger):
        if "[REDACTED]" in redact(entry):
            return "a secret"
        if not isinstance(trigger, CodeTrigger) and _without_flag_values(entry, program) != entry:
            return "a value attached to a short flag"
        if _PERSONAL.search(entry) or entry.startswith("in:~"):
            return "a path or an address outside the project"
    return ""


def entries(trigger: Trigger) -> Iterator[str]:
    """Yields each piece of text in a trigger."""
    for name, value in asdict(trigger).items():
        if isinstance(value, tuple):
            yield from value
        elif isinstance(value, str) and value and name not in ("kind", "access"):
            yield value


def _without_flag_values(text: str, programs: str) -> str:
    """Cuts `-phunter2` to `-p…`. It leaves `-rf`, `-j4`, and the long options of programs such as `go`."""
    has_long_options = bool(_ONE_DASH_PROGRAMS.search(programs))

    def cut(found: re.Match[str]) -> str:
        flag, rest = found.groups()
        name = rest.partition("=")[0]
        if has_long_options and _LONG_OPTION.fullmatch(flag[1] + name):
            return (
                found[0]
                if name == rest or _BUNDLE.fullmatch(rest[len(name) + 1 :])
                else f"{flag}{name}={GAP}"
            )
        return found[0] if _BUNDLE.fullmatch(rest) else flag + GAP

    return _SHORT_FLAG.sub(cut, text)
