"""Drafts lessons about edits that had to be mended or taken back."""

from __future__ import annotations

import re

from experience_engine.core import code
from experience_engine.core.conditions import contains
from experience_engine.core.lessons import Claim, Detector
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import ErrorTrigger, PathTrigger, fits
from experience_engine.learning import code_triggers, wording
from experience_engine.learning.corrections import only_asks, standing_rule
from experience_engine.learning.drafts import Draft
from experience_engine.learning.findings import Finding
from experience_engine.learning.names import fresh, mentions

_MOST_READ = 600
_BRIEF = 200
_COMPILER = re.compile(r"\.\w+[:(]\d+[:,]\d+|\[(?:build|setup) failed\]|\d+ issues:")
_LINTER = re.compile(r"\b(?:biome|prettier|\w*lint|\w*fmt|format)\b")
_SLIP = re.compile(
    r"(?i)undefined|undeclared|not used|unused|redeclared|cannot use|arguments in call|mismatch|"
    r"syntax error|cannot find|no field|unknown field|not properly formatted|\[(?:build|setup) failed\]|"
    r"\.\w+:\d+:\d+: .* \([a-z]+\)(?:\n|$)"  # a linter's finding, with the rule's name
)


def about_code(finding: Finding) -> Draft | None:
    rewrite = finding.rewrite
    assert rewrite
    failure = finding.failed.failure if finding.failed else None
    claim = Claim.WISH if finding.said else Claim.FAILURE
    stated = bool(standing_rule(finding.said))
    if rewrite.undone and finding.said and (place := _place_in(finding.said, rewrite.path)):
        advice = f"Leave {ticked(place)} alone. {wording.why(finding)}"
        trigger = PathTrigger(place, "change" if contains(finding.said.lower(), "new") else "edit")
        return Draft((trigger,), advice, claim, stated=stated, outright=True)
    if code.is_prose(rewrite.path) or rewrite.path.startswith(("/tmp/", "/private/", "/var/")):
        return None
    reason = " ".join((finding.said, finding.remark, failure.line if failure else ""))
    output = finding.failed.call.output if finding.failed else ""
    # The error's first line may only name the test; what it got and wanted comes further down.
    triggers = tuple(code_triggers.code_triggers(rewrite, reason)) or tuple(
        code_triggers.code_triggers(rewrite, f"{reason} {output[:_MOST_READ]}")
    )
    if not triggers:
        return None
    fix = code_triggers.following(rewrite, reason)
    phrases = (*triggers[0].all_of, *triggers[0].absent, *(fix.all_of if fix else ()))
    names = [name for phrase in phrases for name in code.NAME.findall(phrase)]
    named = any(len(name) > 2 and contains(finding.said, name) for name in names)
    # Reworking the project's own functions and variables is the job itself, and teaches nothing.
    if not stated and not finding.declared.isdisjoint(code.NAME.findall(triggers[0].all_of[0])[-1:]):
        return None
    # Another number is a new decision, not the mending of a mistake.
    tuned = len({re.sub(r"\d+", "", "".join(it)) for it in (rewrite.removed, rewrite.inserted)}) == 1
    asks = bool(finding.said) and (only_asks(finding.said) or tuned)
    # Most red builds are slips that the compiler points at, and most red tests are about the test at hand.
    routine = bool(_COMPILER.search(output) and _SLIP.search(output)) or (
        finding.detector is not Detector.USER_CORRECTION and code.is_test(rewrite.path)
    )
    # A linter that took no name away was only tidying.
    tidied = _LINTER.search(output[:_BRIEF]) and not (
        triggers[0].absent or fresh(rewrite.removed, rewrite.inserted)
    )
    return Draft(
        triggers,
        wording.bad_edit(finding, triggers[0]),
        claim,
        portable_advice=wording.portable_edit(triggers[0], fix),
        fix=fix,
        error=ErrorTrigger(failure.signature) if failure and len(failure.signature) > 30 else None,
        stated=stated,
        unproven=routine
        or bool(tidied)
        or (not stated and (asks or (not named and code_triggers.is_sweeping(rewrite)))),
        outright=stated or (named and not asks),
    )


def _place_in(said: str, path: str) -> str:
    """The glob or the widest folder of the path that the person named, or else the file."""
    for glob in re.findall(r"[\w./-]+/[\w.-]*\*[\w*/-]*(?:\.\w+)?", said):
        if fits(path, glob):
            return str(glob)
    parts = path.split("/")
    for end in range(1, len(parts)):
        folder = "/".join(parts[:end])
        ending = r"/?(?![\w/])" if end > 1 else r"/(?!\w)"  # a lone word counts only when spelled as a folder
        if re.search(rf"(?<![\w/]){re.escape(folder)}{ending}", said):
            return folder
    if len(parts) > 1 and contains(said.lower(), "new") and mentions(said, parts[-2].rstrip("s")):
        return "/".join(parts[:-1])  # what is there stays as it is, and changes go into a new file
    generated = len(said) < _BRIEF and re.search(r"(?i)generat|vendor|overwrit|lock ?file", said)
    return path if contains(said, parts[-1]) or generated else ""
