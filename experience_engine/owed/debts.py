"""Works out what a step still asks of a session."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from experience_engine.core.calls import ParsedCall
from experience_engine.core.triggers import StepTrigger, fits
from experience_engine.owed.file_sets import SOME, may_hold
from experience_engine.owed.passing import stops_line_on_failure
from experience_engine.owed.places import ELSEWHERE, leads_elsewhere
from experience_engine.owed.spelling import Words, clue_to, commands_in, covers, is_named_in
from experience_engine.owed.work import Run, Work


@dataclass(frozen=True, slots=True)
class Debt:
    """A step that is owed. With neither `command` nor `edit`, it is a last check."""

    step: StepTrigger
    file: str
    """The last edit that made it owed; empty for a step that is owed before a command in any case."""
    since: float
    command: str = ""
    """The command that has yet to pass."""
    failed: bool = False
    """That command was tried since the edit, and failed."""
    edit: str = ""
    """The glob of the edit that has yet to be made."""


class Debts:
    """Indexes a session's work once, so that each step is cheap to check however long the session is."""

    def __init__(self, work: Work, after: float = 0.0) -> None:
        """Only the edits made `after` a time make a step owed."""
        self._edits = work.edits
        self._runs = work.runs
        self._after = after

    @cached_property
    def _new_paths(self) -> _Lines:
        new = [path for path, at in self._edits.items() if at > self._after]
        return _Lines(sorted(new, key=self._edits.__getitem__, reverse=True))

    @cached_property
    def _new_sets(self) -> list[str]:
        return list(self._new_paths.holding(SOME))

    @cached_property
    def _all_paths(self) -> _Lines:
        return _Lines(self._edits)

    @cached_property
    def _commands(self) -> _Lines:
        new = [(run.at, line) for line, run in self._runs.items() if run.at > self._after]
        return _Lines(line for _, line in sorted(new, reverse=True))

    def of(self, step: StepTrigger) -> Debt | None:
        file = self._last_edit(step)
        if not (file or step.is_owed_without_edits):
            return None
        since = self._edits.get(file, 0.0)
        anywhere = leads_elsewhere(step.needs)
        runs = [self._last_run(words, since, anywhere) for words in commands_in(step.needs)]
        command = "" if all(run and run.passed for run in runs) else step.needs
        edit = self._edit_owed(step) if file else ""
        if not (command or edit or step.is_last_check):
            return None
        failed = any(run and not run.passed for run in runs)
        return Debt(step, file, since, command=command, failed=failed, edit=edit)

    def _last_edit(self, step: StepTrigger) -> str:
        # The edit that a step asks for does not make that step owed again.
        exempt = (*step.unless, step.needs_edit) if step.needs_edit and not step.needs else step.unless
        last = ""
        for glob in step.after_edit or ("*",):
            files = (path for path in self._new_paths.holding(_fixed_text(glob)) if names(path, glob))
            sets = (path for path in self._new_sets if glob == "*" or may_hold(path, glob))
            for paths in (files, sets):
                path = next((path for path in paths if not any(names(path, other) for other in exempt)), "")
                last = path if self._edits.get(path, 0.0) > self._edits.get(last, 0.0) else last
        return last

    def _last_run(self, wanted: Words, since: float, anywhere: bool) -> Run | None:
        for line in self._commands.holding(clue_to(wanted)):
            if (run := self._runs[line]).at <= since:
                break
            if (anywhere or not line.endswith(ELSEWHERE)) and covers(tuple(line.split(" ")), wanted):
                return run
        return None

    def _edit_owed(self, step: StepTrigger) -> str:
        glob = step.needs_edit
        is_made = not glob or any(names(path, glob) for path in self._all_paths.holding(_fixed_text(glob)))
        return "" if is_made else glob


class _Lines:
    """Joins many short texts, because one search of the whole is far quicker than a test of each."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._text = "\n".join([line for line in lines if "\n" not in line] + [""])

    def holding(self, clue: str) -> Iterator[str]:
        text, start = self._text, 0
        while (found := text.find(clue, start)) >= 0 and (end := text.find("\n", found)) >= 0:
            yield text[text.rfind("\n", 0, found) + 1 : end]
            start = end + 1


def debt_before(step: StepTrigger, parsed: ParsedCall, work: Work, now: float) -> Debt | None:
    debts = debts_before(step.before, parsed, work, now)
    return debts.of(step) if debts else None


def debts_before(line: str, parsed: ParsedCall, work: Work, now: float) -> Debts | None:
    """Gives the debts at the point where a call runs the line's command, or None if it never does.

    What the call does first counts, as in `make lint && git push`.
    """
    commands = [command for command in parsed.commands if command.program and not command.wraps]
    for position, command in enumerate(commands):
        if is_named_in(line, command):
            pipefail = "pipefail" in parsed.call.command
            earlier = [
                (commands[at], stops_line_on_failure(commands[at : position + 1], pipefail))
                for at in range(position)
            ]
            return Debts(work.supposing(earlier, parsed, now) if earlier else work)
    return None


def runs_command(parsed: ParsedCall, line: str) -> bool:
    return any(is_named_in(line, command) for command in parsed.commands if not command.wraps)


def names(path: str, glob: str) -> bool:
    """Tells whether a step's glob means this file. One with no slash means it in any folder."""
    return fits(path, glob) or ("/" not in glob and fits(path.rpartition("/")[2], glob))


@lru_cache(maxsize=2048)
def _fixed_text(glob: str) -> str:
    """Returns the longest text that every path which fits must hold. `**/` may stand for no folder at all."""
    return max((part.lstrip("/") for part in re.split(r"[*?]", glob.rstrip("/"))), key=len)
