"""A compact, bounded record of each project's calls, against which a trigger is tried before it speaks."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any

from experience_engine.core import code
from experience_engine.core.asking import asks_for
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import literal
from experience_engine.core.events import DAY, Call, CallKind, Change, Message
from experience_engine.core.lessons import make_id
from experience_engine.core.records import RecordSet
from experience_engine.core.shell import parse
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, Trigger
from experience_engine.core.words import clip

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
    """The command, shortened, or the start of the lines that an edit added."""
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
    """The recorded calls on which a trigger would have fired, newest first."""

    went_well: tuple[Trace, ...]
    failed: tuple[Trace, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.went_well


class History(RecordSet[Page]):
    def __init__(self) -> None:
        super().__init__()
        self._pages: dict[str, list[str]] = {}
        """Each project's pages of calls, oldest first."""
        self._commands: dict[str, Counter[str]] = {}
        """For each page that has been asked about, the commands that worked in it."""

    def load(self, id: str, record: Page | None) -> None:
        self._commands.pop(id, None)
        old = self.get(id)
        super().load(id, record)
        if record and record.traces and not old:
            self._pages[record.project] = sorted([*self._pages.get(record.project, ()), id])
        elif old and old.traces and not record:
            self._pages[old.project] = [other for other in self._pages[old.project] if other != id]

    def record(
        self,
        project: str,
        parsed: ParsedCall,
        went_well: bool,
        session: str = "",
        prompt: Message | None = None,
    ) -> None:
        """Adds a call. `prompt` is the person's last message, of which only the words in `asked` are kept."""
        call = parsed.call
        error = parsed.failure.signature if parsed.failure else ""
        asked = _asked(parsed, parsed.prompt or (prompt.text if prompt else ""))
        for fields in _described(parsed):
            trace = Trace(
                at=call.at,
                kind=call.kind,
                went_well=went_well,
                error=error,
                session=session_hash(session),
                turn=prompt.at if prompt else 0.0,
                asked=asked,
                **fields,
            )
            ids = self._pages.get(project)
            last = self.get(ids[-1]) if ids else None
            if last and len(last.traces) < PAGE_SIZE:
                self.put(Page(last.id, project, (*last.traces, trace)))
                continue
            number = int(last.id[:8], 16) + 1 if last else 0
            self.put(Page(f"{number:08x}{make_id(project, repr(trace))}", project, (trace,)))
            for id in self._pages[project][:-MAX_PAGES]:
                self.remove(id)

    def retract(self, project: str, at: float) -> None:
        """Notes that the call made at this time, which seemed to go well, has turned out to be a mistake."""
        for page in islice(self._newest(project), 20):
            if any(trace.at == at and trace.went_well for trace in page.traces):
                traces = (replace(one, went_well=False) if one.at == at else one for one in page.traces)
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
        hits.update(trace for trace in self.traces(project) if any(text in trace.text for text in quoted))
        for page in self._newest(project):
            if not hits.isdisjoint(page.traces):
                traces = (Trace(one.at, CallKind.OTHER, False) if one in hits else one for one in page.traces)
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
        return Backtest(
            tuple(trace for trace in hits if trace.went_well), tuple(trace for trace in hits if trace.error)
        )

    def failures(self, trigger: Trigger, project: str) -> Iterator[Trace]:
        """The failed calls on which a trigger would have fired, newest first."""
        failed = (trace for page in self._newest(project) for trace in reversed(page.traces) if trace.error)
        _, clues = _clues(trigger)
        for trace in failed:
            if all(clue in trace.text or clue in trace.where for clue in clues) and trigger.fires_on(
                trace.parsed()
            ):
                yield trace

    def recent(self, project: str, count: int) -> list[Trace]:
        return list(islice(self.traces(project), count))

    def commands(self, project: str) -> dict[str, int]:
        """What works here: each way of running a program, and its good runs. The most used first."""
        total: dict[str, int] = {}
        for page in self._newest(project):
            if page.id not in self._commands:
                self._commands[page.id] = _commands_in(page)
            for command, count in self._commands[page.id].items():
                total[command] = total.get(command, 0) + count
        return dict(sorted(total.items(), key=lambda item: (-item[1], item[0])))

    def knows_folder(self, folder: str, project: str) -> bool:
        """Whether anything under it has been read or edited without failing."""
        return any(trace.went_well and trace.where.startswith(f"{folder}/") for trace in self.traces(project))

    def files_in(self, folder: str, project: str) -> list[str]:
        """The names of those that were read or edited without failing, the most used first."""
        paths = (one.where for one in self.traces(project) if one.went_well and one.kind in _ON_FILES)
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
                traces = [trace for trace in traces if clue in trace.text or clue in trace.where]
            for trace in reversed(traces):
                if trace.kind not in kinds or trace.at < since:
                    continue
                same = (trace.text, trace.where, trace.tool, trace.arguments)
                if same not in verdicts:
                    verdicts[same] = trigger.fires_on(trace.parsed())
                if verdicts[same]:
                    yield trace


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
            clues = [
                name for phrase in trigger.all_of if "*" not in phrase for name in code.NAME.findall(phrase)
            ]
    elif isinstance(trigger, PathTrigger):
        kinds, clues = tuple(CallKind), [trigger.key.removeprefix("path:").rpartition("/")[2]]
    else:
        kinds = (CallKind.READ, CallKind.SEARCH, CallKind.OTHER)
    return kinds, sorted(filter(None, clues), key=len, reverse=True)


@lru_cache(maxsize=64)
def session_hash(session: str) -> str:
    """How a trace names its session."""
    return make_id(session)[:8] if session else ""


def _commands_in(page: Page) -> Counter[str]:
    good = (trace for trace in page.traces if trace.went_well and trace.kind is CallKind.SHELL)
    commands = (command for trace in good for command in parse(trace.text))
    return Counter(one.invocation for one in commands if one.program and not (one.wraps or one.only_looks))


def _asked(parsed: ParsedCall, prompt: str) -> str:
    if not parsed.acts:
        return ""
    words = {word for command in parsed.acts for word in (command.program, *command.subcommand)}
    return " ".join(sorted(word for word in words if _asks_for_word(prompt, word)))


@lru_cache(maxsize=32)  # the calls of one turn have the same prompt and few programs
def _asks_for_word(prompt: str, word: str) -> bool:
    return word in prompt.lower() and asks_for(prompt, (word,))


def _described(parsed: ParsedCall) -> list[dict[str, Any]]:
    """Returns, for each trace of a call, the fields that say what was done."""
    call = parsed.call
    if call.changes:
        changes = parsed.changes[:PAGE_SIZE]
        return [{"text": _added(change)[:MAX_TEXT], "where": change.path} for change in changes]
    if call.kind is CallKind.SHELL:
        text = call.command
        if parsed.root and parsed.root == call.cwd:
            text = text.replace(f"{parsed.root}/", "./").replace(f"cd {parsed.root} ", "cd . ")
        return [{"text": clip(text, MAX_TEXT), "where": parsed.relative("")}]
    arguments = tuple((name, value[:60]) for name, value in islice(call.arguments.items(), 6))
    return [{"where": next(iter(parsed.reads), ""), "tool": call.tool, "arguments": arguments}]


def _added(change: Change) -> str:
    kept = set(change.old.splitlines())
    return "\n".join(line for line in change.new[: 8 * MAX_TEXT].splitlines() if line not in kept)
