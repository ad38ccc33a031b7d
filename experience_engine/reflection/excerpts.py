"""Writes episodes out as short transcripts, in which each message and call has a number to be cited by."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.episodes import Episode, EpisodeKind, Origin, Part
from experience_engine.core.events import Call, CallKind, Change, Message, Outcome
from experience_engine.core.quoting import gives_orders
from experience_engine.core.redact import redact
from experience_engine.core.words import clip

LINE_BREAK = " ⏎ "
_WITHHELD = "(withheld: it reads like an order)"


@dataclass(frozen=True, slots=True, kw_only=True)
class Detail:
    """How many characters of each kind of text are shown, and how many calls around an episode's focus."""

    message: int
    remark: int
    command: int
    edit: int
    error: int
    files: int
    before: int
    after_message: int
    after_failure: int


FULL = Detail(
    message=1500,
    remark=400,
    command=400,
    edit=500,
    error=400,
    files=8,
    before=5,
    after_message=5,
    after_failure=10,
)
BRIEF = Detail(
    message=520, remark=0, command=90, edit=0, error=130, files=2, before=1, after_message=1, after_failure=2
)
_BRIEF_REWRITE = replace(BRIEF, edit=160)


@dataclass(frozen=True, slots=True)
class Shown:
    """A message or a call that can be cited, with the episode that it is cited from."""

    part: Part
    episode: Episode


@dataclass(slots=True)
class Excerpts:
    shown: dict[str, Shown] = field(default_factory=dict)
    """By their numbers: `M1` for a person's message, `C1` for a call."""
    sessions: list[list[str]] = field(default_factory=list)
    """The lines of each session."""

    @property
    def text(self) -> str:
        return "\n\n".join("\n".join(lines) for lines in self.sessions)

    def around(self, numbers: Iterable[str], reach: int = 4) -> str:
        """Only the lines near those with the given numbers."""
        starts = tuple(f"{number} " for number in numbers)
        kept = []
        for heading, *lines in self.sessions:
            cited = [at for at, line in enumerate(lines) if line.startswith(starts)]
            near = [line for at, line in enumerate(lines) if any(abs(at - one) <= reach for one in cited)]
            kept += ["\n".join((heading, *near))] if near else []
        return "\n\n".join(kept)


def write_excerpts(episodes: Sequence[Episode], detail: Detail) -> Excerpts:
    """Episodes overlap, so those of one session are joined, and each part is shown once."""
    by_session: dict[tuple[str, str], list[Episode]] = {}
    for episode in episodes:
        by_session.setdefault((episode.session, episode.agent), []).append(episode)
    excerpts, counts = Excerpts(), {"M": 0, "C": 0}
    sessions = list(dict.fromkeys(session for session, _ in by_session))
    for (session, agent), own in by_session.items():
        lines = [f"## Session {sessions.index(session) + 1}{' (a subagent)' if agent else ''}"]
        for shown in _in_order(own, detail):
            letter = "M" if shown.part.person_words else "C" if shown.part.call else ""
            if letter:
                counts[letter] += 1
                excerpts.shown[f"{letter}{counts[letter]}"] = shown
            lines += _lines(shown, f"{letter}{counts[letter]}" if letter else "", detail)
        excerpts.sessions.append(lines)
    return excerpts


def one_line(text: str, limit: int, root: str = "") -> str:
    """Redaction comes before the cut, which could hide half a secret."""
    text = redact(text.replace(f"{root}/", "").replace(root, ".") if root else text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return clip(LINE_BREAK.join(filter(None, lines)), limit)


def _in_order(episodes: list[Episode], detail: Detail) -> list[Shown]:
    found: dict[tuple[float, str, str], Shown] = {}
    for episode in episodes:
        for part in _parts_shown(episode, detail):
            key = (part.event.at, type(part.event).__name__, part.event.id)
            # A part is cited from the episode that is about it, and an edit from the failure that it fixed.
            if key not in found or part is episode.focus or (_is_edit(part) and episode.focus.call):
                found[key] = Shown(part, episode)
    return sorted(found.values(), key=lambda shown: shown.part.event.at)


def _parts_shown(episode: Episode, detail: Detail) -> list[Part]:
    is_message = episode.kind is EpisodeKind.MESSAGE
    before, after = list(episode.before), list(episode.after)
    if is_message:
        before, after = list(filter(_tells, before)), list(filter(_tells, after))
    if not detail.edit:
        # An edit would show only its path, and the files that a turn edited are listed anyway.
        before, after = (
            [part for part in side if part.call and not _is_edit(part)] for side in (before, after)
        )
    before = before[-detail.before :]
    after = after[: detail.after_message if is_message else detail.after_failure]
    return [*before, episode.focus, *after, *_rewrite_of(episode, detail)]


def _tells(part: Part) -> bool:
    """Leaves out the calls that only keep the agent's own notes and plans."""
    call = part.call
    return call is None or bool(call.commands or call.changes) or not call.went_well


def _rewrite_of(episode: Episode, detail: Detail) -> list[Part]:
    """The lines that the agent took back and those that it wrote instead, as one edit."""
    rewrite = episode.rewrite
    if rewrite is None or (detail.edit and any(map(_is_edit, episode.after))):
        return []
    change = Change(rewrite.path, "\n".join(rewrite.bad), "\n".join(rewrite.good))
    at = episode.parts[-1].event.at
    return [Part(Call("rewrite", at, CallKind.EDIT, "Edit", changes=(change,), outcome=Outcome.WORKED))]


def _is_edit(part: Part) -> bool:
    return bool(part.call and part.call.changes)


def _lines(shown: Shown, number: str, detail: Detail) -> Iterator[str]:
    part, episode = shown.part, shown.episode
    if part.call:
        detail = _BRIEF_REWRITE if not detail.edit and _is_edit(part) else detail
        yield f"{number} {_call(part.call, detail)}{_outcome(part.call, detail)}"
    elif isinstance(part.event, Message) and part.origin is Origin.PERSON:
        if part is episode.focus and episode.edited:
            more = len(episode.edited) - detail.files
            files = one_line(", ".join(episode.edited[: detail.files]), 600)
            yield f"(this turn edited {files}{f' and {more} more' if more > 0 else ''})"
        how = " (interrupting)" if part.event.interrupts else ""
        yield f"{number} PERSON{how}: {one_line(part.event.text, detail.message, _root(episode))}"
    elif isinstance(part.event, Message):
        yield f"{part.origin}: {one_line(part.event.text, detail.remark, _root(episode))}"


def _root(episode: Episode) -> str:
    return next((part.root for part in episode.parts if part.root), "")


def _call(call: ParsedCall, detail: Detail) -> str:
    if call.changes:
        return " ".join(_change(change, detail.edit, call.root) for change in call.changes)
    if call.call.command:
        folder = call.relative("")
        place = "" if folder == "." else f"(in {one_line(folder, 80)}) "
        return f"{place}$ {one_line(call.call.command, detail.command, call.root)}"
    return one_line(call.excerpt, detail.command, call.root)


def _change(change: Change, limit: int, root: str) -> str:
    old, new = change.old.splitlines(), change.new.splitlines()
    if len(change.old) + len(change.new) > limit:
        old, new = [line for line in old if line not in new], [line for line in new if line not in old]
    sides = (
        f"\n  {sign} {one_line(chr(10).join(lines), limit, root)}"
        for sign, lines in (("-", old), ("+", new))
        if lines
    )
    return f"{'edit' if change.old else 'write'} {one_line(change.path, 200)}{''.join(sides)}"


def _outcome(call: ParsedCall, detail: Detail) -> str:
    if call.call.outcome is Outcome.DECLINED:
        return "\n  DECLINED by the person"
    if not call.failure:
        return ""
    output = call.call.output if detail.edit else call.complaint
    lines = (_WITHHELD if gives_orders(line) else line for line in output.splitlines())
    return f"\n  FAILED, tool output: {one_line(chr(10).join(lines), detail.error, call.root)}"
