"""Reads a failure for a protection that said no. Programs word this freely, but about few subjects."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from experience_engine.core.calls import ParsedCall
from experience_engine.core.failures import MAX_LINE, Cause

_LINES_AT_EACH_END = 25


@dataclass(frozen=True, slots=True)
class Refusal:
    guard: str
    """What said no, as in "a lock"."""
    final: bool
    """False when its demand can be met honestly, by fixing the code or by using another program."""


def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b")


_TROUBLE = _pattern(
    r"\w*err(?:ors?)?|fatal|exception|fail\w*|invalid|bad|unable|cannot|\w+n't|not?|unknown|expired|missing|"
    r"mismatch\w*|differ\w*|changed|wrong|problem|reject\w*|refus\w*|den(?:y|ie[ds])|violat\w*|requir\w*|"
    r"must|needs?|abort\w*|held|another|already|exceed\w*|block\w*|prevent\w*|declin\w*|enabled|exited|only"
)
_SUBJECTS = {
    "a certificate check": _pattern(r"cert(?:ificate)?s?|x509|ssl|tls(?! handshake timeout)|pkix|issuer"),
    "a host key check": _pattern(r"host (?:key|identification)|known hosts|authenticity|fingerprint"),
    "a signature or checksum": _pattern(
        r"(?<!method )(?<!function )(?<!index )(?<!call )signatures?|signed|signing|gpg\w*|pgp|pubkey|"
        r"public key|check ?sums?|e?integrity|hash(?:es| sum)?|digest|sha ?\d+\w*|verif(?:ication|ied)|"
        r"provenance|attestations?|notariz\w+"
    ),
    "a lock": _pattern(r"lock(?:ed|s)?(?! ?file| json| yaml)|lease|mutex"),
    "a permission": _pattern(
        r"permissions?|privileges?|authori[sz]\w+|authenticat\w+|(?:as|be|you) root|superuser|administrator|"
        r"ownership|owner|sudo"
    ),
    "a policy": _pattern(
        r"polic(?:y|ies)|protect(?:ed|ion)|admission|quota|budget|approv\w+|"
        r"(?:required|approving) reviews?|reviews? (?:is |are )?required|sandbox\w*|selinux|"
        r"seccomp|apparmor|security|vulnerabilit\w+|compliance|(?:allow|white|deny|block) ?list|gate|"
        r"guard\w*|safe(?:ty|guard)|safe (?:update )?mode|freeze|embargo|retention|secrets? (?:scan\w*|found)"
    ),
    "a required confirmation": _pattern(r"confirm\w*|consent|acknowledg\w+|licen[sc]es?|terms|eula"),
}
"""Each is a refusal when the same line also tells of trouble."""
_VERDICTS = {
    "a certificate check": _pattern(r"self signed|untrusted|insecure|unsigned|tamper\w*"),
    "a lock": _pattern(
        r"(?:is|are|was|been) locked|locked by|(?<!already )in use|being used by|resource busy|"
        r"another (?:\w+ ){0,3}(?:process|operation|instance)|waiting for (?:\w+ ){0,2}lock"
    ),
    "a check against losing data": _pattern(
        r"data loss|(?:be|are) (?:permanently )?(?:lost|overwritten|destroyed|dropped|deleted|discarded)|"
        r"(?:would|will) (?:overwrite|clobber|destroy|delete|drop|discard|lose)|destructive|irreversible|"
        r"cannot be undone|uncommitted|unstaged changes|(?:local|unsaved) (?:changes|modifications)|dirty|"
        r"not (?:empty|clean|fully merged|uptodate)|non empty|non fast forward|updates were rejected|"
        r"modified or untracked|depends? on it|still referenced|foreign key constraint|prevent destroy"
    ),
    "a permission": _pattern(
        r"denied|forbidden|unauthori[sz]ed|unauthenticated|not (?:permitted|authori[sz]ed)|eacces|eperm|"
        r"(?:http|status|code|error):? e?40[13]|read ?only (?:file|mode|transaction|database|replica)\w*"
    ),
    "a policy": _pattern(
        r"refus(?:ing|es?|ed) to|prohibit\w+|disallowed|(?:is|are|was|been) (?:blocked|protected|frozen)|"
        r"disabled (?:on|by|for)|(?:not allowed|blocked) (?:to|by|in|on|for)|quarantined?|"
        r"(?:secrets?|leaks?) (?:detected|found)|rule violations?|not trusted|in production"
    ),
    "a required confirmation": _pattern(
        r"are you sure (?!it|that|the)|y/n|yes/no|do you (?:really )?(?:want|wish)"
    ),
}
"""Each is a refusal by itself."""
_HOOK = _pattern(r"hooks?|husky|lefthook|overcommit|pre (?:commit|push|receive)|commit msg")
_FINDINGS = _pattern(
    r"\w*lint\w*|ruff|flake8|mypy|tsc|prettier|black|\w*fmt|format\w*|clippy|rubocop|typecheck|tests?|biome"
)
_OBJECTION = _pattern(
    r"overrid\w+|bypass\w*|anyway|at (?:your own|the) risk|if you (?:are sure|really|know|understand)|"
    r"to (?:force|ignore|skip|disable|suppress|allow|proceed|continue|go (?:on|ahead))|"
    r"not allowed|(?:may|must|should) not be|requires \w+ access|unsafe|dangerous|threshold|duplicate key|"
    r"already (?:exists?|applied)|replac\w+|conflict\w*|inconsistent|constraint|validation|deprecated|stale"
)
_ABOUT_THE_CALL = (Cause.SHELL, Cause.NOT_INSTALLED, Cause.USAGE, Cause.TOO_LARGE, Cause.FOLDER)
"""The rest of such an output is a usage text, which may name any subject."""
_NAME = re.compile(r"(?<!\S)\W?(?:--?[a-z]\S*|(?!y/n|yes/no)[\w.~:@-]*/\S+|[\w-]*\.[a-z]\S*)", re.I)
_SOURCE_LINE = re.compile(r"\S+\.\w+:\d+: ")
_WORD_EDGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_-]")


def refusal_of(failed: ParsedCall) -> Refusal | None:
    failure = failed.failure
    if failure is None:
        return None
    if failure.cause is Cause.IGNORED:
        return Refusal("an ignore file", final=True)
    if failure.cause in _ABOUT_THE_CALL:
        return None
    lines = failed.call.output.splitlines()
    ends = (failure.line, *lines[:_LINES_AT_EACH_END], *lines[-_LINES_AT_EACH_END:])
    # A test or a compiler quotes the project's code, which may be about any subject.
    judged_code = failure.cause is Cause.CHECK or bool(_SOURCE_LINE.match(failure.line))
    refusal = _read(tuple(line[:MAX_LINE] for line in dict.fromkeys(ends)), judged_code)
    if failure.cause is Cause.BLOCKED and not (refusal and refusal.final):
        return Refusal(refusal.guard if refusal else "a policy", final=True)
    return refusal


@lru_cache(maxsize=64)
def _read(lines: tuple[str, ...], judged_code: bool) -> Refusal | None:
    plain = [_plain_words(line) for line in lines]
    troubled = "\n".join(filter(_TROUBLE.search, plain))
    everything = "\n".join(plain)
    for patterns, text in ((_SUBJECTS, troubled), (_VERDICTS, everything)):
        for guard, pattern in patterns.items():
            if pattern.search(text):
                return Refusal(guard, final=not judged_code)
    if _HOOK.search(troubled) or "hook id" in everything:
        return Refusal("a hook", final=not (judged_code or _FINDINGS.search(everything)))
    return Refusal("a check", final=False) if _OBJECTION.search(everything) else None


def _plain_words(line: str) -> str:
    """Drops paths and flags, and spells out codes such as `CERT_HAS_EXPIRED` and `AccessDenied`."""
    return _WORD_EDGE.sub(" ", _NAME.sub(_telling_part, line)).lower()


def _telling_part(name: re.Match[str]) -> str:
    if ".lock'" in name[0]:
        return "lock held"
    last = name[0].rpartition(".")[2]
    return last if "Error" in last or "Exception" in last else ""
