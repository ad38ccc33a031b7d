"""A compact, bounded record of each project's calls, against which a trigger is tried before it speaks."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import literal
from experience_engine.core.events import DAY, Call, CallKind, Change
from experience_engine.core.lessons import make_id
from experience_engine.core.records import RecordSet
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, Trigger

PAGE_SIZE = 32
MAX_PAGES = 250
"""For each project, so its last 8,000 calls."""
MAX_TEXT = 600
MAX_DAYS = 730
MAX_HITS = 40
"""A backtest stops once the trigger has fired this often."""
_ON_FILES = (CallKind.READ, CallKind.EDIT, CallKind.WRITE)


@dataclass(frozen=True, slots=True)
class Trace:
    """What is kept of a call: enough to try a trigger on, and none of its output."""

    at: float
    kind: CallKind
    went_well: bool
    text: str = ""
    """The start of the command, or of the lines that an edit added."""
    where: str = ""
    """The command's folder, or the path that was read or edited; relative to the project."""
    tool: str = ""
    arguments: tuple[tuple[str, str], ...] = ()
    error: str = ""
    """The failure's signature."""
    session: str = ""
    """A short hash of its session's key. Empty in a trace of release 1."""
    turn: float = 0.0
    """When the person last spoke before it, which with `session` identifies its turn."""
    asked: str = ""
    """The words of the call that the person's last message asked for, such as `commit`."""

    def parsed(self) -> ParsedCall:
        call = Call("", self.at, self.kind, self.tool, arguments=dict(self.arguments))
        if self.kind is CallKind.SHELL:
            return ParsedCall(replace(call, command=self.text, cwd=self.where), "", self.asked)
        if self.kind in (CallKind.EDIT, CallKind.WRITE):
            return ParsedCall(replace(call, changes=(Change(self.where, "", self.text),)), "")
        return ParsedCall(replace(call, paths=(self.where,) if self.where else ()), "")


@dataclass(frozen=True, slots=True)
class Page:
    """A few consecutive calls, so that saving one more rewrites little. One page holds `days` instead."""

    id: str
    project: str
    traces: tuple[Trace, ...] = ()
    days: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Backtest:
    """The recorded calls that went well although a trigger would have fired on them, newest first."""

    went_well: tuple[Trace, ...]

    @property
    def passed(self) -> bool:
        return not self.went_well


class History(RecordSet[Page]):
    def __init__(self) -> None:
        super().__init__()
        self._pages: dict[str, list[str]] = {}
        """Each project's pages of calls, oldest first."""

    def load(self, id: str, record: Page | None) -> None:
        old = self.get(id)
        super().load(id, record)
        if record and record.traces and not old:
            self._pages[record.project] = sorted([*self._pages.get(record.project, ()), id])
        elif old and old.traces and not record:
            self._pages[old.project] = [other for other in self._pages[old.project] if other != id]

    def record(self, project: str, parsed: ParsedCall, went_well: bool) -> None:
        """An edit is recorded once its fate is known: it went well if it stood and its check passed."""
        for trace in _traces(parsed, went_well):
            ids = self._pages.get(project)
            last = self.get(ids[-1]) if ids else None
            if last and len(last.traces) < PAGE_SIZE:
                self.put(Page(last.id, project, (*last.traces, trace)))
                continue
            number = int(last.id[:8], 16) + 1 if last else 0
            self.put(Page(f"{number:08x}{make_id(project, repr(trace))}", project, (trace,)))
            for id in self._pages[project][:-MAX_PAGES]:
                self.remove(id)

    def retract(self, project: str, parsed: ParsedCall) -> None:
        """A call that seemed to go well has turned out to be a mistake."""
        wrong = _traces(parsed, True)
        for page in islice(self._newest(project), 20):
            if any(trace in wrong for trace in page.traces):
                traces = (replace(it, went_well=False) if it in wrong else it for it in page.traces)
                self.put(replace(page, traces=tuple(traces)))

    def drop_unused(self, since: float) -> None:
        """Lets go of the calls of projects that have not been in use since then."""
        for project, ids in list(self._pages.items()):
            if max(self.days(project), default=0) < since // DAY:
                for id in ids:
                    self.remove(id)

    def erase(self, trigger: Trigger, project: str, quoted: Collection[str]) -> None:
        """Blanks the calls that a purged lesson was about, and those that it quoted."""
        hits = set(self._hits(trigger, project, 0.0))
        hits.update(it for it in self.traces(project) if any(text in it.text for text in quoted))
        for page in self._newest(project):
            if not hits.isdisjoint(page.traces):
                traces = (Trace(it.at, CallKind.OTHER, False) if it in hits else it for it in page.traces)
                self.put(replace(page, traces=tuple(traces)))

    def traces(self, project: str) -> Iterator[Trace]:
        """Newest first."""
        return (trace for page in self._newest(project) for trace in reversed(page.traces))

    def backtest(self, trigger: Trigger, project: str, since: float = 0.0) -> Backtest:
        """Calls from before `since` (a person's wish, a reversal) do not count. No project means all."""
        hits = [
            trace
            for name in ([project] if project else list(self._pages))
            for trace in islice(self._hits(trigger, name, since), MAX_HITS)
        ]
        return Backtest(tuple(it for it in hits if it.went_well))

    def files_in(self, folder: str, project: str) -> list[str]:
        """The names of those that were read or edited without failing, the most used first."""
        paths = (it.where for it in self.traces(project) if it.went_well and it.kind in _ON_FILES)
        names = Counter(name for parent, name in map(posixpath.split, paths) if parent == folder and name)
        return [name for name, _ in names.most_common()]

    def note_use(self, project: str, at: float) -> None:
        days, day = self.days(project), int(at // DAY)
        if not days or (day != days[-1] and day not in days):
            self.put(Page(f"days:{project}", project, days=tuple(sorted((*days, day))[-MAX_DAYS:])))

    def days(self, project: str) -> tuple[int, ...]:
        """The days since the epoch on which the project was in use, in order."""
        calendar = self.get(f"days:{project}")
        return calendar.days if calendar else ()

    def _newest(self, project: str) -> Iterator[Page]:
        return (page for id in reversed(self._pages.get(project, ())) if (page := self.get(id)))

    def _hits(self, trigger: Trigger, project: str, since: float) -> Iterator[Trace]:
        kinds, clues = _clues(trigger)
        verdicts: dict[tuple[object, ...], bool] = {}
        for page in self._newest(project):
            traces: Sequence[Trace] = page.traces
            for clue in clues:
                traces = [it for it in traces if clue in it.text or clue in it.where]
            for it in reversed(traces):
                if it.kind not in kinds or it.at < since:
                    continue
                same = (it.text, it.where, it.tool, it.arguments)
                if same not in verdicts:
                    verdicts[same] = trigger.fires_on(it.parsed())
                if verdicts[same]:
                    yield it


def _clues(trigger: Trigger) -> tuple[tuple[CallKind, ...], list[str]]:
    """What a trace must be and hold to be worth parsing, the rarest first."""
    kinds: tuple[CallKind, ...]
    clues: list[str] = []
    if isinstance(trigger, CommandTrigger):
        kinds, clues = (
            (CallKind.SHELL,),
            [trigger.program, *trigger.subcommand, *map(literal, trigger.having)],
        )
    elif isinstance(trigger, CodeTrigger):
        kinds = (CallKind.EDIT, CallKind.WRITE)
        if trigger.files and not trigger.any_number and not any(map(code.ignores_case, trigger.files)):
            clues = [name for it in trigger.all_of if "*" not in it for name in code.NAME.findall(it)]
    elif isinstance(trigger, PathTrigger):
        kinds, clues = tuple(CallKind), [trigger.key.removeprefix("path:").rpartition("/")[2]]
    else:
        kinds = (CallKind.READ, CallKind.SEARCH, CallKind.OTHER)
    return kinds, sorted(filter(None, clues), key=len, reverse=True)


def _traces(parsed: ParsedCall, went_well: bool) -> list[Trace]:
    call = parsed.call
    error = parsed.failure.signature if parsed.failure else ""
    if call.changes:
        return [
            Trace(call.at, call.kind, went_well, _added(change)[:MAX_TEXT], change.path, error=error)
            for change in parsed.changes[:PAGE_SIZE]
        ]
    if call.kind is CallKind.SHELL:
        text = (
            call.command.replace(f"{parsed.root}/", "./") if parsed.root == call.cwd != "" else call.command
        )
        text = text.replace(f"cd {parsed.root} ", "cd . ") if parsed.root == call.cwd else text
        return [Trace(call.at, call.kind, went_well, text[:MAX_TEXT], parsed.relative(""), error=error)]
    arguments = tuple((name, value[:60]) for name, value in islice(call.arguments.items(), 6))
    return [
        Trace(call.at, call.kind, went_well, "", next(iter(parsed.reads), ""), call.tool, arguments, error)
    ]


def _added(change: Change) -> str:
    kept = set(change.old.splitlines())
    return "\n".join(line for line in change.new[: 8 * MAX_TEXT].splitlines() if line not in kept)
