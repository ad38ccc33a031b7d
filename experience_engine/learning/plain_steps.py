"""Reads an owed step out of plain English, as in "run the linter before you say you're done"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from experience_engine.core.triggers import StepTrigger
from experience_engine.learning.mentions import Words, action_in, command_in, glob_for, is_path
from experience_engine.learning.statements import clauses

PROSE = ("*.md", "*.mdx", "*.rst", "*.txt")
"""Editing these does not call for a linter or a test."""

CHECKS = {
    r"lint\w*": "lint ruff eslint clippy flake8 rubocop biome pylint vet",
    r"format\w*|fmt": "fmt format gofmt prettier black",
    r"type[- ]?check\w*|types": "typecheck type-check tsc mypy pyright",
    r"tests?|specs?": "test tests pytest jest vitest rspec phpunit tox",
    r"build": "build",
}
"""What people call each kind of check, and the words by which its command is known."""

_ASKS_TO_RUN = re.compile(r"(?i)\b(?:make sure running|run|running|(?:make|be) sure|ensure)\b(.*)")
_ASKS_TO_EDIT = re.compile(r"(?i)\b(?:updat|add|edit|bump)\w*\b(.*)")
_BEFORE = re.compile(r"(?i)\bbefore\b([^,;]*)")
_AFTER = re.compile(r"(?i)\b(?:after|when(?:ever)?|every time)\b([^,;]*)")
_FINISHING = re.compile(
    r"(?i)\b(?:done|finish\w*|stop\w*|end\w*|complet\w+|ready|hand\w*|report\w*|wrap\w*)\b"
)
_NOT_WITHOUT = re.compile(
    r"(?i)\b(?:never|don'?t|do not) (?!forget)([^,;.]+?) (?:without|before|until) ([^,;]+)"
)
_MUST_PASS = re.compile(r"(?i)(`[^`]+`|\w+) (?:must|should|has to|have to|needs? to) (?:always )?pass\b")
_EDITS = re.compile(r"(?i)\b(?:edit|chang|touch|modif)")


def step_in(text: str, known: Sequence[str]) -> StepTrigger | None:
    """Returns a last check, which owes nothing, when the project's command for the check is not known."""
    text = _NOT_WITHOUT.sub(r"make sure \2, before \1", text.replace("’", "'"))
    text = _MUST_PASS.sub(r"make sure \1 pass", text)
    wanted = ", ".join(clause.text for clause in clauses(text) if not clause.forbids)
    before, after = _BEFORE.search(wanted), _AFTER.search(wanted)
    command = _moment(_words(before[1]), known) if before else ""
    if command is None or (after and not _EDITS.search(after[1])):
        return None
    globs = tuple(glob_for(word) for word in _words(after[1]) if is_path(word)) if after else ()
    task = _AFTER.sub("", _BEFORE.sub("", wanted))
    if edited := _file_to_edit(task):
        return StepTrigger(globs, needs_edit=edited, before=command)
    needs = _command_to_run(task, known, is_timed=bool(before or after))
    if needs is None:
        return None
    return StepTrigger(globs, needs, before=command, unless=() if globs else PROSE)


def check_named(text: str, known: Sequence[str]) -> str | None:
    """The project's command for the check that the text names; empty if unknown, None if it names none."""
    for name, words in CHECKS.items():
        if re.search(rf"(?i)\b(?:{name})\b", text):
            wanted = set(words.split())
            return next((line for line in known if wanted & set(re.split(r"[\s:/-]", line))), "")
    return None


def _moment(words: Words, known: Sequence[str]) -> str | None:
    """The command that a step must come before; empty for the end of the turn, None for anything else."""
    for start in range(len(words)):
        if line := action_in(words[start:])[0] or command_in(words[start:], known)[0]:
            return line
    text = " ".join(words)
    if re.search(r"(?i)\b(?:prs?|pull requests?)\b", text):
        return "gh pr create"
    return "" if _FINISHING.search(text) else None


def _file_to_edit(task: str) -> str:
    asked = _ASKS_TO_EDIT.search(task)
    if not asked:
        return ""
    if path := next((word for word in _words(asked[1]) if is_path(word)), ""):
        return glob_for(path) if re.search(r"(?i)updat|bump", task) else ""
    if re.search(r"(?i)\bchangeset", asked[1]):
        return ".changeset/*"
    return "*CHANGELOG*" if re.search(r"(?i)\bchange ?log", asked[1]) else ""


def _command_to_run(task: str, known: Sequence[str], is_timed: bool) -> str | None:
    asked = _ASKS_TO_RUN.search(task)
    if not asked:
        return None
    words = _words(asked[1])
    line, rest = command_in(("run", *words), known)
    is_about_how = bool({"with", "using", "via", "through", "from", "in"} & set(rest if line else words))
    if is_about_how and not is_timed:
        return None
    if line:
        return line if is_timed or check_named(line, [line]) else None
    is_outcome = re.search(r"(?i)\b(?:pass\w*|green|clean)\b", task) or re.search(r"(?i)\brun", task)
    return check_named(" ".join(words[:4]), known) if is_outcome else None


def _words(text: str) -> Words:
    return tuple(word for clause in clauses(text) for word in clause.words)
