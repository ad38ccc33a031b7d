"""Reads a failure's output: which line is the error, what kind it is, and what it names."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain

from ahocorasick_rs import AhoCorasick

from experience_engine.core.events import MARKER
from experience_engine.core.words import shorten

MAX_LINE = 400
MAX_READ = 12_000
"""Of a longer output, half of this is read at each end."""


class Cause(StrEnum):
    """In the order in which they explain a failure, when its output shows several."""

    SHELL = "shell"
    """The shell's own quoting or globbing."""
    NOT_INSTALLED = "not installed"
    USAGE = "usage"
    """An unknown flag, subcommand, field, script or skill."""
    TOO_LARGE = "too large"
    IGNORED = "ignored"
    BLOCKED = "blocked"
    TRANSIENT = "transient"
    CHECK = "check"
    """A test, a compiler or a linter found fault with the code."""
    MISSING_PATH = "missing path"
    FOLDER = "folder"
    """A folder was read as a file."""
    OTHER = "other"
    SILENT = "silent"
    """Only an exit code, as from a search that finds nothing."""


@dataclass(frozen=True, slots=True)
class Failure:
    signature: str
    """The line without what differs from one time to the next. Empty if the call said nothing."""
    line: str
    cause: Cause = Cause.OTHER
    named: str = ""
    """The flag, program or path that the error is about."""
    hidden: bool = False
    """The call reported success, as it does behind `| tail` or `|| true`."""


_Q = "[\"'`‘’“”]"
_NAMED = rf"{_Q}?(?P<named>[^\s\"'`‘’“”]+)"
_SH = r"^(?:\(eval\)|\S*sh)(?:: ?(?:eval|line \d+|\d+))*: "
_UNKNOWN = r"(?i:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad)"
_THING = (
    r"(?i:(?:shorthand |json |global )?(?:flag|option|switch|argument|(?:sub)?command|field|skill|task)s?)"
)
_RULES: list[tuple[Cause, str, str]] = [
    (Cause.SHELL, "no matches found", rf"{_SH}no matches found: (?P<named>\S+)"),
    (Cause.SHELL, "= not found", rf"{_SH}(?P<named>=+) not found"),
    (Cause.SHELL, "read-only variable", rf"{_SH}read-only variable: (?P<named>\w+)"),
    (Cause.SHELL, "bad substitution|bad pattern|parse error|syntax error|unmatched|unexpected eof", _SH),
    (Cause.NOT_INSTALLED, "command not found", r"^(?:\S+ .{0,20}?c|C)ommand not found: (?P<named>\S+)$"),
    (Cause.NOT_INSTALLED, "not found", r"^(?:\S+: |line \d+: )*(?P<named>[^\s:]+): command not found$"),
    (Cause.NOT_INSTALLED, "not found", rf"{_SH}(?P<named>[^\s:]+): not found$"),
    (Cause.NOT_INSTALLED, "is not recognized as", rf"{_NAMED}{_Q} is not recognized as"),
    (Cause.USAGE, "shorthand flag", r"unknown shorthand flag: '.' in (?P<named>\S+)"),
    (Cause.USAGE, "option --", r"(?:illegal|invalid) option -- '?(?P<named>\w)"),
    (Cause.USAGE, "flag provided but not defined", rf"not defined: {_NAMED}"),
    (
        Cause.USAGE,
        "unknown |unrecogni|invalid |illegal |unexpected |unsupported |no such |bad ",
        rf"^(?:\S+ ){{0,4}}?{_UNKNOWN} {_THING}(?:\(s\))?(?::? (?=[-\"'`‘“])|: ){_NAMED}",
    ),
    (Cause.USAGE, "invalid choice", rf"invalid choice: {_NAMED}"),
    (Cause.USAGE, " is not a", rf"{_NAMED}{_Q} is not an? (?:\S+ ){{1,2}}(?:sub)?command"),
    (Cause.USAGE, "missing script|script not found", rf"(?i:missing script:|script not found) {_NAMED}"),
    (Cause.USAGE, "not found", rf"(?i:command|task|script|skill) {_Q}{_NAMED}{_Q} not found"),
    (Cause.USAGE, "no task ", rf"no task {_NAMED}{_Q}? found"),
    (Cause.USAGE, "no rule to make target", rf"make target {_NAMED}{_Q}\. "),
    (Cause.USAGE, "does not contain recipe", rf"contain recipe {_NAMED}"),
    (Cause.USAGE, "unexpected parameter", rf"unexpected parameter {_NAMED}"),
    (Cause.TOO_LARGE, "exceeds maximum|too large|exceeds the ", r"^\W*(?i:file)\b.*(?:exceeds|too large)"),
    (Cause.IGNORED, "paths are ignored by", r"^The following paths are ignored"),
    (Cause.BLOCKED, "operation not permitted|permission denied|read-only file system", r"^\S.*: \S"),
    (
        Cause.BLOCKED,
        "hook|blocked|denied|forbidden|not allowed|protected branch|sandbox",
        r"(?i)^(?:\S+ ){0,3}?(?:blocked\b|hook (?:error|blocked|denied|declined)|protected branch|"
        r"permission (?:to|for) .* denied)|\b(?:blocked|denied|forbidden|rejected) by\b|hook declined",
    ),
    (
        Cause.TRANSIENT,
        "connection re|timed out|no space left|rate limit|temporar|could not resolve host|index.lock|"
        "service unavailable|bad gateway|econnre|etimedout|already in use|tls handshake|i/o timeout",
        r"\S",
    ),
    (Cause.CHECK, "fail", r"^\W*(?:FAIL(?:ED)?\b|Failed[ !]|\(fail\))|^\W*(?:Tests?:? +)?[1-9]\d* fail"),
    (Cause.CHECK, "error", r"^\S*[\w)]:? ?(?:- )?error ?(?:TS|CS|\[E)\d+|^error\[E\d|^\W*E? *AssertionError"),
    (Cause.CHECK, ".go:|.py:|.ts:|.rs:|.c:|.js:", r"^\S+\.\w+:\d+:\d+: \S"),
    (Cause.CHECK, "panic: |issues:", r"^panic: |^[1-9]\d* issues:$"),
    (Cause.MISSING_PATH, "no such file", rf"{_SH}(?:cd:\d*:? )?no such file or directory: (?P<named>.+)"),
    (Cause.MISSING_PATH, "no such file", r"^\S+:\d+: no such file or directory: (?P<named>.+)"),
    (Cause.MISSING_PATH, "no such file", rf"^\S+: (?:.*? )?{_NAMED}{_Q}?: No such file or directory"),
    (Cause.FOLDER, "eisdir|is a directory", r"^\W*EISDIR|^\S+: (?P<named>\S+): Is a directory"),
    (
        Cause.MISSING_PATH,
        "does not exist",
        r"^\W*(?:File|Path|Directory) does not exist(?:: (?P<named>\S+))?",
    ),
    (Cause.MISSING_PATH, "file not found", r"^\W*File not found(?:: (?P<named>\S+))?"),
]
_CUES = [(cue, rank) for rank, (_, cues, _) in enumerate(_RULES) for cue in cues.split("|")]
_SCANNER = AhoCorasick([cue for cue, _ in _CUES])
_PATTERNS = [re.compile(pattern) for _, _, pattern in _RULES]

_ERROR_LINE = re.compile(
    r"(?i)^\W*(?:\S+ ){0,2}?\S*(?:error|exception|fatal)\b|\b(?:could not|cannot|can't|unable to|failed to)\b"
)
_COMPLAINT = re.compile(r"(?i)^\W*(?:no|missing|not)\b|\bnot (?:found|set|installed|defined)\b")
_REJECTS = re.compile(
    r"(?i)^(?=.*(?:unknown|unrecogni[sz]ed|unsupported|no such (?!file)|n't know|"
    r"not (?:a |an )?(?:valid|recogni|support|found)|removed|no longer))"
    r".*\b(?:flag|option|switch|argument|(?:sub)?command|task|target|script|project|profile|workspace)"
)
"""However a program words it, it has turned down something that it was given."""
_SINGLED_OUT = re.compile(rf"(?:(?<={_Q})|(?<![\w-])(?=--?\w))[^\s\"'`‘’“”=,]*\w")
_CAUSE = re.compile(
    r"\w(?:Error|Exception|Warning)\b.{0,8}: \S|^panic: |Deprecat\w*: "
    r"|(?i:\bexpected\b.{12}|\b(?:got|want)\b.*\w)"
)
_TALLY = re.compile(
    r"(?i)(?:\W|\d|\b(?:build|tests?|examples?|fail\w*|passed|in|of|errors?)\b|(?<=\d)m?s\b)*"
)
_MOST_TRIED = 12
_PLAIN_ERROR = re.compile(
    r"^(?:(?:fatal|[Ee]rror|ERROR): |npm (?:ERR!|error) |[\w.]+Error: )\S.*", re.MULTILINE
)
_NO_NEWS = re.compile(r"(?i)^\W*(?:exit (?:code|status):? -?\d+|encountered an error|runtime error)\W*$")
_TAG = re.compile(r"</?[a-z_]+_error>")
_PLACE = re.compile(r"^(?:\(eval\)|\S*sh)(?:: ?(?:eval|line \d+|\d+))*: ")
_VARYING = re.compile(r"(?<![\w-])(?:[~.]{0,2}/[^\s:'\"]+|[0-9a-f]{7,}\b|\d+(?:\.\d+)*[a-zA-Z]{0,2}\b)")


def read_failure(output: str, arguments: Collection[str] = ()) -> Failure:
    """For a call that is known to have failed, and was given these arguments."""
    output = _ends(output)
    if found := _recognise(output, hidden=False):
        return found
    lines = [line for line in map(str.strip, output.splitlines()) if line and not _NO_NEWS.match(line)]
    lines = [line[:MAX_LINE] for line in lines if MARKER not in line]
    if not lines:
        return Failure("", "", Cause.SILENT)
    if rejection := _rejection(lines[:_MOST_TRIED], arguments):
        return rejection
    otherwise = lines[0] if len(lines) < 4 else lines[-1]
    line = next(chain(filter(_ERROR_LINE.search, lines), filter(_COMPLAINT.search, lines)), otherwise)
    return _failure(line, Cause.OTHER, "", hidden=False)


def hidden_failure(output: str) -> Failure | None:
    """For a call whose exit code says nothing. Only an unmistakable error counts."""
    output = _ends(output)
    found = _recognise(output, hidden=True)
    if not found and ("rror" in output or "fatal" in output or "ERR" in output):
        plain = _PLAIN_ERROR.search(output)
        return plain and _failure(plain[0][:MAX_LINE], Cause.OTHER, "", hidden=True)
    return found


def telling_line(failure: Failure, output: str) -> str:
    """A test runner's verdict says that something failed; another line says why."""
    if failure.cause not in (Cause.CHECK, Cause.OTHER) or _CAUSE.search(failure.line):
        return failure.line
    lines = [line.strip()[:MAX_LINE] for line in _ends(output).splitlines() if MARKER not in line]
    lesser = (
        line for line in (failure.line, *filter(_ERROR_LINE.search, lines)) if not _TALLY.fullmatch(line)
    )
    line = next(chain(filter(_CAUSE.search, lines), lesser), "")
    return line.removeprefix("E ").strip()


def signature(line: str, named: str = "") -> str:
    """Numbers, hashes and absolute paths are blanked, except in what the error names."""
    parts = _PLACE.sub("", line).split(named) if named else [_PLACE.sub("", line)]
    return shorten(named.join(_VARYING.sub("_", part) for part in parts).lower(), 160)


def _rejection(lines: list[str], arguments: Collection[str]) -> Failure | None:
    """Finds a line that turns down one of the arguments, however the program words it."""
    given = {part for argument in arguments if "/" not in argument for part in argument.split("=")}
    for line in filter(_REJECTS.search, lines):
        if named := [word for word in _singled_out(line) if word in given]:
            return _failure(line, Cause.USAGE, named[0], hidden=False)
    return None


def _singled_out(line: str) -> list[str]:
    """What is quoted or is a flag; of a quoted command, its last word."""
    return [*_SINGLED_OUT.findall(line), *re.findall(r" ([\w:-]+)`", line)]


def _ends(output: str) -> str:
    if len(output) > MAX_READ:
        output = f"{output[: MAX_READ // 2]}\n{output[-MAX_READ // 2 :]}"
    return _TAG.sub("", output) if "_error>" in output else output


def _recognise(output: str, hidden: bool) -> Failure | None:
    lowered = output.lower() if output.isascii() else output.encode("ascii", "replace").decode().lower()
    hits = _SCANNER.find_matches_as_indexes(lowered, overlapping=True)
    tried = set()
    for rank, at in sorted((_CUES[cue][1], at) for cue, at, _ in hits):
        cause = _RULES[rank][0]
        start = output.rfind("\n", 0, at) + 1
        if (rank, start) in tried or at - start > MAX_LINE or (hidden and cause is Cause.TRANSIENT):
            continue
        tried.add((rank, start))
        line = output[start : start + MAX_LINE].partition("\n")[0].rstrip()
        line = line if hidden and cause is not Cause.CHECK else line.lstrip()
        if (found := _PATTERNS[rank].search(line)) and MARKER not in line:
            named = (found.groupdict().get("named") or "").rstrip(",;:")
            return _failure(line.strip(), cause, named, hidden)
    return None


def _failure(line: str, cause: Cause, named: str, hidden: bool) -> Failure:
    return Failure(signature(line, named), line, cause, named, hidden)
