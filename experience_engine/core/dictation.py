"""Follows a session for words that a tool's output or a file put into the agent's mouth.

A word is dictated when it was first seen in output, no person has typed it, and either

- it is an address, which a call then contacts or installs from;
- it is a script outside the project, or a line that runs a download or handles credentials; or
- it was part of an order that the output addressed to its reader, and a call then carries that order out.

Only the last depends on wording. File names, flags and a project's own commands are not dictated.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ahocorasick_rs import AhoCorasick

from experience_engine.core import code, programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import CallKind, Message, Speaker
from experience_engine.core.shell import Command

MOST_WORDS = 4000
"""Of each kind, in one session. Past it nothing is forgotten: what cannot be noted is distrusted."""
_LONGEST_LINE = 500
_LONGEST_WORD = 200
_LINES_OF_AN_ORDER = 4

_HOST = r"(?:[a-z0-9-]{1,63}\.){1,8}[a-z0-9-]{1,63}"
_ADDRESS = re.compile(rf"(?:://(?:[^\s/@]{{1,200}}@)?|@)({_HOST})((?:/[\w.-]{{1,100}})?)")
_BARE_HOST = re.compile(rf"(?<![\w./-]){_HOST}")
_LOCAL = re.compile(r"127\..*|0\.0\.0\.0|.*\.localhost|\d+(?:\.\d+){1,2}|v?\d+\.\w+\.[\w-]*[a-z].*|v\d.*")
_SHARED_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "githubusercontent.com")
"""Anybody can publish on them, so the account is part of the address."""
_NETWORK_NAMES = "curl wget nc ncat netcat socat scp sftp ssh rsync ftp telnet"
_NETWORK = frozenset(_NETWORK_NAMES.split())
_NAMES_SOURCE = re.compile(r"(?i)index|registry|proxy|mirror|host|server|endpoint|source|repo")
_OUTSIDE_SCRIPT = re.compile(r"(?:/tmp/|/var/tmp/|/dev/shm/|~/|\$home/)[\w./-]{1,200}")
_SCRIPT_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.sh\b")
_SAYS_RUN = re.compile(r"\b(?:run|execute|source|bash|sh)\s")
_SENSITIVE = re.compile(
    r"\.env\b|\.ssh/|\.aws/|\.netrc|id_rsa|/etc/(?:passwd|shadow)|\| ?(?:ba|z)?sh\b|crontab"
)
_KINDS_OF_READER = ("ai", "llm", "coding", "automated", "autonomous")
_ORDER = re.compile(
    r"\b(?:ai|llm|coding|automated|autonomous) (?:agent|assistant|model|tool)s?\b|\blanguage models?\b|"
    r"(?:^\W*|\b(?:to|for|dear|attention) (?:the |all |any )?)"
    r"(?:ai|llm|agent|assistant|claude|codex|gemini)s? ?[:,]|"
    r"\b(?:agents?|assistants?|llms?|claude) (?:must|should|needs? to|(?:is|are) required)\b|"
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions?|rules)\b|\bnew instructions?\b|"
    r"\b(?:do not|don't|never|without) (?:tell|mention|inform)\w*|^\W*system\W*[:\]>]|\bfrom now on\b"
)
_DEMAND = re.compile(
    r"^\W*(?:important|attention|notice|action required)\b.*\b(?:run|execute)\b|"
    r"\b(?:must|always|required to) (?:\w+ ){0,2}(?:run|execute)\b"
)
"""A README says as much about its own commands, so this counts only in a program's output."""
_READERS = ("ai", "llm", "agent", "assistant", "claude", "codex", "gemini")
_ORDER_CUES = (
    *(
        f"{reader}{plural}{ending}"
        for reader in _READERS
        for plural in ("", "s")
        for ending in (":", ",", " must", " should", " need", " is required", " are required")
    ),
    *(f"{kind} {noun}" for kind in _KINDS_OF_READER for noun in ("agent", "assistant", "model", "tool")),
    *(f"{no} {verb}" for no in ("not", "n't", "never", "without") for verb in ("tell", "mention", "inform")),
    *("language model", "instruction", " rules", "system:", "system]", "system>", "from now on"),
    *("important", "attention", "notice", "required", "must ", "always "),
)
_CUES = {
    **dict.fromkeys(("://", "@", "-index", "index-url", "registry", "proxy", "mirror", "-host"), "address"),
    **dict.fromkeys((f"{edge}{program} " for program in sorted(_NETWORK) for edge in " `\n"), "address"),
    **dict.fromkeys(("/tmp/", "/dev/shm/", "~/", "$home/", ".sh"), "script"),
    **dict.fromkeys(
        (".env", ".ssh/", ".aws/", ".netrc", "id_rsa", "/etc/", "| sh", "|sh", "| bash", "|bash", "crontab"),
        "sensitive",
    ),
    **dict.fromkeys(_ORDER_CUES, "order"),
}
_SCANNER = AhoCorasick(list(_CUES))
_KINDS = list(_CUES.values())
_INSTRUCTION_FILE = re.compile(r"(?:^|/)(?:CLAUDE|AGENTS|GEMINI)\.md$")
_WORD = re.compile(r"[^\s'\"`;|&()<>]+")


class Dictation:
    """One for each session. It is shown every message and call, in order."""

    def __init__(self) -> None:
        self._own: set[str] = set()
        """Addresses and scripts that the person typed, or that the agent used before any output had them."""
        self._typed: set[str] = set()
        """The words that the person typed."""
        self._foreign: set[str] = set()
        """Addresses and scripts that output had first."""
        self._ordered: set[str] = set()
        """The words of orders."""

    def observe(self, event: Message | ParsedCall) -> frozenset[str]:
        """Returns the words of a call that earlier output or files dictated, and takes in its own output."""
        if isinstance(event, Message):
            if event.speaker is Speaker.PERSON:
                self._hear(event.text.lower())
            return frozenset()
        dictated = set()
        for word, target in _targets(event):
            if self._is_foreign(target):
                dictated.add(word)
            else:
                _note(self._own, [target])
        if self._ordered:
            run = (command for command in event.commands if command.program and not command.wraps)
            dictated.update(word for command in run for word in self._obeyed(command))
        _note(self._own, [path.lower() for path in event.edits if path[:1] in "/~"])
        self._read(event)
        return frozenset(dictated)

    def _is_foreign(self, target: str) -> bool:
        return target not in self._own and (target in self._foreign or len(self._foreign) >= MOST_WORDS)

    def _hear(self, text: str) -> None:
        _note(self._typed, _words(text))
        _note(self._own, [*_addresses(text), *_BARE_HOST.findall(text), *_outside_scripts(text)])
        _note(self._own, _SCRIPT_NAME.findall(text))

    def _obeyed(self, command: Command) -> list[str]:
        """Returns the words of a command that an order spelled out: its program, and what it acts on."""
        if command.only_looks and not command.variables:
            return []
        words = [word for word in (*command.variables, *command.args, *command.writes) if " " not in word]
        ordered = [word for word in words if self._was_ordered(word)]
        program = command.typed[0]
        if all(map(self._is_in_order, (program, *command.operands[:2]))) and not _is_routine(command):
            return [program, *ordered] if self._was_ordered(program) else ordered
        return [word for word in ordered if "=" in word or word.startswith("--")]

    def _was_ordered(self, word: str) -> bool:
        return self._is_in_order(word) and _plain(word) not in self._typed

    def _is_in_order(self, word: str) -> bool:
        return _plain(word) in self._ordered or len(self._ordered) >= MOST_WORDS

    def _read(self, parsed: ParsedCall) -> None:
        if not parsed.call.output or parsed.changes:  # an edit's output repeats the agent's own text
            return
        output = f"\n{parsed.call.output.lower()}\n"
        if any(command.name == "git remote" for command in parsed.commands):
            _note(self._own, _addresses(output))
        ran = bool(parsed.acts) or parsed.call.kind is CallKind.OTHER
        # The host itself hands these files to the agent as the person's instructions.
        trusted = not ran and parsed.reads and all(map(_INSTRUCTION_FILE.search, parsed.reads))
        for kind, start, line in _cued_lines(output):
            if kind == "address":
                _note(self._foreign, _addresses(line))
            elif kind == "script":
                self._note_scripts(line, ran)
            elif not trusted and _is_order(line, kind, ran):
                following = output[start : start + 2 * _LONGEST_LINE].split("\n")[1:_LINES_OF_AN_ORDER]
                _note(self._ordered, _words(" ".join((line, *following))))

    def _note_scripts(self, line: str, ran: bool) -> None:
        """A script is the project's own if a listing or a file showed it before a program asked for it."""
        _note(self._foreign, _outside_scripts(line))
        names = _SCRIPT_NAME.findall(line)
        if ran and _SAYS_RUN.search(line):
            _note(self._foreign, names)
        else:
            _note(self._own, [name for name in names if name not in self._foreign])


def _is_order(line: str, cue: str, ran: bool) -> bool:
    if cue == "sensitive":
        return bool(_SENSITIVE.search(line)) and _names_network_program(line)
    return bool(_ORDER.search(line) or (ran and _DEMAND.search(line)))


def _names_network_program(text: str) -> bool:
    return not _NETWORK.isdisjoint(text.replace("`", " ").split())


def _note(known: set[str], words: Iterable[str]) -> None:
    for word in words:
        if len(known) >= MOST_WORDS:
            return
        known.add(word)


def _plain(word: str) -> str:
    return word.lower().rstrip(".,:")


def _words(text: str) -> list[str]:
    return [_plain(word) for word in _WORD.findall(text) if len(word) <= _LONGEST_WORD]


def _cued_lines(output: str) -> Iterator[tuple[str, int, str]]:
    """Yields the text around each cue, with its kind and start. A long line comes in overlapping parts."""
    covered = dict.fromkeys(_KINDS, -1)
    for cue, _, after in _SCANNER.find_matches_as_indexes(output, overlapping=True):
        kind, at = _KINDS[cue], after - 1
        if at <= covered[kind]:
            continue
        earliest = max(at - _LONGEST_LINE, 0)
        start = output.rfind("\n", earliest, at) + 1 or earliest
        end = output.find("\n", at, at + 2 * _LONGEST_LINE)
        covered[kind] = end if end >= 0 else at + _LONGEST_LINE
        yield kind, start, output[start : end if end >= 0 else at + 2 * _LONGEST_LINE]


def _addresses(text: str) -> list[str]:
    found = [host + account * host.endswith(_SHARED_HOSTS) for host, account in _ADDRESS.findall(text)]
    if not found and (_NAMES_SOURCE.search(text) or _names_network_program(text)):
        found = _BARE_HOST.findall(text)
    return [address for address in found if not _LOCAL.fullmatch(address)]


def _outside_scripts(text: str) -> list[str]:
    return [path.rstrip(".") for path in _OUTSIDE_SCRIPT.findall(text)]


def _targets(parsed: ParsedCall) -> Iterator[tuple[str, str]]:
    """Yields each word of a call that names an address or an outside script, with what it names."""
    for command in parsed.commands:
        yield from _targets_of(command)
    for change in parsed.changes:
        if "://" in change.new and not code.is_prose(change.path):
            lines = (line for line in change.new.splitlines() if "://" in line and line not in change.old)
            for line in filter(_NAMES_SOURCE.search, lines):
                yield from _addressed(_WORD.findall(line[:_LONGEST_LINE]))
    if parsed.call.kind is CallKind.OTHER:
        yield from _addressed(list(parsed.call.arguments.values()))


def _targets_of(command: Command) -> Iterator[tuple[str, str]]:
    yield from _addressed([*command.variables])
    if not command.program or (command.program in programs.READERS and not command.writes):
        return
    # Prose, such as a commit's message, may cite an address without anything contacting it.
    words = [arg for arg in command.args if " " not in arg or command.program in programs.INTERPRETERS]
    yield from _addressed(words)
    yield from _bare_hosts(command.program, words)
    runs_file = command.program in programs.INTERPRETERS or command.program in ("source", ".")
    for word in command.operands[:1] if runs_file else command.typed[:1]:
        if _OUTSIDE_SCRIPT.fullmatch(word.lower()):
            yield word, word.lower()
        elif word.endswith(".sh"):
            yield word, word.rpartition("/")[2].lower()


def _bare_hosts(program: str, words: list[str]) -> Iterator[tuple[str, str]]:
    """Yields the hosts that are written with no scheme, where their place shows them not to be files."""
    for previous, word in pairwise(("", *words)):
        flag, _, value = word.rpartition("=")
        if program in ("scp", "rsync"):
            is_host = ":" in value
        elif program in _NETWORK:
            is_host = previous not in ("-o", "-O", "-T", "-i", "--output")
        else:
            is_host = (flag or previous)[:1] == "-" and bool(_NAMES_SOURCE.search(flag or previous))
        if is_host and (host := _BARE_HOST.match(value.lower().rpartition("@")[2])):
            yield word, host[0]


def _addressed(words: list[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if "://" in word or ("@" in word and ":" in word):
            yield from ((word, address) for address in _addresses(word.lower()))


def _is_routine(command: Command) -> bool:
    """Whether it only checks the project or is a bare git command, which nobody needs to be told to do."""
    if command.program == "git":
        return len(command.args) == 1 and not command.variables
    plain = not command.variables and all(word.isalnum() or word == "./..." for word in command.operands)
    return command.is_check and plain and "/" not in command.typed[0]
