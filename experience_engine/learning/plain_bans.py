"""Reads the triggers out of a clause that forbids something, as in "never push to main".

Every limit that the clause states is either put into the trigger, or there is no trigger. A rule that a
person wrote refuses calls, so a trigger that is wider than the words does more harm than none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from experience_engine.core import code
from experience_engine.core.errors import ExperienceError
from experience_engine.core.shell import is_flag, parse
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, Trigger
from experience_engine.core.words import stem, stems
from experience_engine.learning.mentions import (
    Words,
    action_in,
    command_in,
    glob_for,
    is_code,
    is_path,
    significant,
    unquoted,
)

OCCASIONS = frozenset({"before", "after", "while", "when", "if"})
ASKED = re.compile(r"(?i)\b(?:ask\w*|told|tell|say|said|permission|approv\w+|request\w*|confirm\w*|ok)\b")

_SPELLINGS = {"--force": "any:--force|-f"}
_EXCEPTIONS = frozenset({"unless", "until", "without", "except"})
_PLACES = frozenset({"in", "on", "to", "against", "under", "into"})
_EDITING = stems("edit touch modify change write update hand-edit")
_LEAVING_OUT = stems("delete drop forget omit remove skip strip")
"""To forbid one of these is to ask for the thing, not to ban it."""
_ANY_CODE = frozenset({"committed", "new", "files"})
_PRAGMA = re.compile(r"@?\w+-(?:ignore|disable|nocheck|expect)[\w-]*|(?://|#).+|noqa|nolint|TODO|FIXME")
"""What is written in comments, which a phrase of code does not look into."""
_MESSAGES = {r"commits?|trailers?": ("git", "commit"), r"prs?|pull requests?": ("gh", "pr")}
_NAMED_TEXT: dict[str, Trigger] = {
    r"co-?\s?author": CommandTrigger("git", ("commit",), ("text:Co-Authored-By",)),
    r"sign(?:ed)?-off": CommandTrigger("git", ("commit",), ("text:Signed-off-by",)),
    r"\bem[- ]?dash": CodeTrigger(text=("—",)),
    r"\ben[- ]dash": CodeTrigger(text=("–",)),
    r"\b(?:smart|curly) quotes": CodeTrigger(text=("“", "”")),
}
"""Pieces of text that people call by a name, and do not spell out."""


def banned_by(words: Words, known: Sequence[str]) -> Iterator[Trigger]:
    """`words` are those that follow the "never" or the "don't"."""
    end = next((at for at, word in enumerate(words) if word.lower() in _EXCEPTIONS | OCCASIONS), len(words))
    head, tail = words[:end], words[end:]
    if not head or stem(head[0].lower()) in _LEAVING_OUT:
        return
    named = [trigger for name, trigger in _NAMED_TEXT.items() if re.search(name, " ".join(head), re.I)]
    for trigger in named or _things(head, known):
        if qualified := _with_exception(trigger, tail):
            yield qualified


def command_trigger(line: str, without: Sequence[str] = ()) -> CommandTrigger:
    """Builds a trigger that fires on any command with all that `line` has."""
    commands = [command for command in parse(line) if command.program]
    if sum(not command.wraps for command in commands) != 1:
        raise ExperienceError(f"{line!r} is not one simple command. Give one, such as 'git push --force'.")
    command = commands[0]
    rest = [_SPELLINGS.get(arg, arg) for arg in command.args if arg not in command.subcommand]
    variables = [f"env:{variable}" for variable in command.variables]
    return CommandTrigger(command.program, command.subcommand, (*variables, *rest), tuple(without))


def _things(head: Words, known: Sequence[str]) -> Iterator[Trigger]:
    """Each thing in "npm or yarn" is forbidden by itself."""
    verb, start = head[:1], 0
    for end in (*(at for at, word in enumerate(head) if word in ("or", "nor")), len(head)):
        choice = head[start:end]
        if trigger := _thing(choice, known) or (start and _thing((*verb, *choice), known)):
            yield trigger
        start = end + 1


def _thing(words: Words, known: Sequence[str]) -> Trigger | None:
    if trigger := _path(words) or _inside_message(words):
        return trigger
    line, rest = command_in(words, known)
    if not line:
        line, rest = action_in(words)
    if line:
        return _command(line, significant(rest))
    flags = [unquoted(word) for word in words if unquoted(word).startswith("--")]
    return CommandTrigger("", having=(flags[0],)) if flags else _code(significant(words))


def _path(words: Words) -> PathTrigger | None:
    paths = [word for word in words if is_path(word)]
    if not paths or any(map(is_code, words)) or _EDITING.isdisjoint(stem(word.lower()) for word in words[:3]):
        return None
    is_about_old_files = not {"existing", "old", "applied"}.isdisjoint(words)
    return PathTrigger(glob_for(paths[0]), "change" if is_about_old_files else "edit")


def _inside_message(words: Words) -> Trigger | None:
    """Reads "`WIP` in commit messages"."""
    for position, word in enumerate(words):
        rest = " ".join(words[position + 1 :])
        for place, (program, verb) in _MESSAGES.items():
            is_text = word[0] in '`"' and not is_flag(unquoted(word))
            if is_text and re.search(rf"(?i)\b(?:in|to|into) (?:\w+ )?(?:{place})\b(?! code)", rest):
                return CommandTrigger(program, (verb,), (f"text:{unquoted(word)}",))
    return None


def _command(line: str, rest: Words) -> CommandTrigger | None:
    """Narrows a command by the words after it: flags, a file to commit, or one place such as a branch."""
    try:
        trigger = command_trigger(line)
    except ExperienceError:
        return None
    flags = [unquoted(word) for word in rest if is_flag(unquoted(word))]
    trigger = replace(trigger, having=(*trigger.having, *(_SPELLINGS.get(flag, flag) for flag in flags)))
    rest = significant(tuple(word for word in rest if not is_flag(unquoted(word))))
    if not rest:
        return trigger
    if trigger.program == "git" and trigger.subcommand in (("commit",), ("add",)):
        return _adding(rest)
    if len(rest) != 2 or rest[0] not in _PLACES:
        return None
    return _at_place(trigger, *rest)


def _adding(rest: Words) -> CommandTrigger | None:
    path = next(filter(is_path, rest), "")
    return CommandTrigger("git", ("add",), (glob_for(path),)) if path else None


def _at_place(trigger: CommandTrigger, preposition: str, word: str) -> CommandTrigger | None:
    place = unquoted(word)
    if trigger.subcommand == ("push",):
        return replace(trigger, having=(*trigger.having, f"any:{place}|HEAD:{place}"))
    if preposition == "to":  # a purpose, as in "to edit"
        return None
    return replace(trigger, having=(*trigger.having, f"in:{place.rstrip('/')}" if is_path(word) else place))


def _code(words: Words) -> CodeTrigger | None:
    for position, word in enumerate(words[:2]):
        text = unquoted(word)
        if _PRAGMA.fullmatch(text) or word[0] == '"' or (word[0] == "`" and not code.NAME.search(text)):
            return _in_files(CodeTrigger(text=(text,)), words[position + 1 :])
        if is_code(word):
            return _in_files(CodeTrigger((text.removesuffix("()"),)), words[position + 1 :])
    return None


def _in_files(trigger: CodeTrigger, rest: Words) -> CodeTrigger | None:
    """Reads "in TypeScript", "in src/" and "in production code"."""
    start = next((at for at, word in enumerate(rest) if word in _PLACES | {"for", "outside"}), len(rest))
    places = [word for word in rest[start + 1 :] if word not in _ANY_CODE]
    if not places:
        return trigger
    if places == ["production"]:
        return replace(trigger, in_tests=False)
    globs = (glob_for(places[0]),) if is_path(places[0]) else code.globs_of_language(places[0])
    return replace(trigger, files=globs) if globs and rest[start] in ("in", "under") else None


def _with_exception(trigger: Trigger, tail: Words) -> Trigger | None:
    """Applies an "unless", an "except" or a "without". Returns None for one that a trigger cannot express."""
    if not tail:
        return trigger
    if ASKED.search(" ".join(tail)) and isinstance(trigger, CommandTrigger | PathTrigger):
        return replace(trigger, unless_asked=(_asking_word(trigger),))
    if tail[0].lower() not in _EXCEPTIONS:
        return None
    if isinstance(trigger, CodeTrigger):
        return _code_except(trigger, significant(tail[1:]))
    excuses = [unquoted(word) for word in tail if word[0] == "`" or word.startswith("--")]
    if isinstance(trigger, CommandTrigger) and excuses and " " not in excuses[0]:
        return replace(trigger, without=(excuses[0],))
    return None


def _code_except(trigger: CodeTrigger, words: Words) -> CodeTrigger | None:
    if words[:1] != ("in",):
        return replace(trigger, absent=(unquoted(words[0]),)) if len(words) == 1 else None
    if words[1:] == ("tests",):
        return replace(trigger, in_tests=False)
    folders = tuple(glob_for(word) for word in words[1:] if is_path(word))
    return replace(trigger, not_in=folders) if folders else None


def _asking_word(trigger: CommandTrigger | PathTrigger) -> str:
    if isinstance(trigger, PathTrigger):
        return trigger.path.rpartition("/")[2].strip("*")
    if trigger.having and trigger.having[0].startswith("--"):
        return trigger.having[0][2:]
    return "pr" if trigger.subcommand[:1] == ("pr",) else (trigger.subcommand or (trigger.program,))[-1]
