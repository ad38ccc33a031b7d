"""Derives triggers from how bad lines were rewritten. It knows tokens and brackets, and no language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from experience_engine.core import code
from experience_engine.core.conditions import contains
from experience_engine.core.triggers import CodeTrigger
from experience_engine.learning.names import Name, best, enclosing_call, fresh, mentions, names_in
from experience_engine.learning.reshapings import just_as_it_was, left_out, reshaped
from experience_engine.learning.rewrites import Rewrite

_MOST_NAMES = 4
_QUALIFIER = re.compile(r"\w+(?:\.|::|->)$")
_MEMBERS = re.compile(r"(?:(?:\.|::|->)\w+)+(?=[(<])")
_VARIABLE = re.compile(r"[a-z]+(?:[A-Z_][a-z]+)+")
_FOLDER = re.compile(r"(?<![\w/.:])(?:[a-z_-]+/)+(?:[a-z_-]+(?![\w(-]|\.\w)|(?![\w*]))")
_COLOUR = re.compile(r"#[0-9a-fA-F]{3,8}\b")
_SETTING = re.compile(r"""\s*["']?([\w./-]+)["']?\s*(?:=>|[=:])\s*["']?([\w.-]+)["']?,?""")


def code_triggers(rewrite: Rewrite, reason: str) -> Iterator[CodeTrigger]:
    """The most general first."""
    base = _reach(rewrite, reason)
    for trigger in list(_derive(rewrite, reason, base)) or just_as_it_was(rewrite, base):
        if not trigger.lines_in("\n".join(rewrite.bad), rewrite.path):
            # What it lacks was nearby all along, so it is needed on the line itself.
            trigger = replace(trigger, absent=(), unless=(*trigger.unless, *trigger.absent))
        yield trigger
        if subject := subject_of(rewrite, trigger):
            yield replace(trigger, all_of=(*trigger.all_of, subject))
        elif rewrite.path.find("/") > 0:
            top = rewrite.path.partition("/")[0]
            yield replace(trigger, files=tuple(f"{top}/{glob}" for glob in base.files))


def following(rewrite: Rewrite, reason: str) -> CodeTrigger | None:
    """Recognises an edit that is written the good way."""
    new = best(fresh(rewrite.inserted, rewrite.removed or rewrite.bad), reason)
    return CodeTrigger((new.text,), files=code.kindred(rewrite.path)) if new and not rewrite.undone else None


def is_sweeping(rewrite: Rewrite) -> bool:
    """So many names came or went that no one of them can be called the mistake."""
    changes = fresh(rewrite.removed, rewrite.inserted), fresh(rewrite.inserted, rewrite.bad)
    gone, new = ({it.text for it in names if not (it.in_string or it.is_common)} for names in changes)
    return len(gone) > _MOST_NAMES or len(new) > 2 * _MOST_NAMES


def subject_of(rewrite: Rewrite, trigger: CodeTrigger) -> str:
    """The type that the changed call was given, before and after."""
    key = code.NAME.findall(" ".join(trigger.all_of))
    kept = {name.text for name in names_in(rewrite.inserted)}
    for name in names_in(rewrite.removed):
        is_type = name.text[0].isupper() and not name.text.isupper() and not name.in_string
        if key and is_type and contains(name.before, key[-1]) and name.text in kept:
            return name.text
    return ""


def _reach(rewrite: Rewrite, reason: str) -> CodeTrigger:
    """A trigger that says only in which files it applies."""
    files = code.kindred(rewrite.path)
    # A folder of the file's own that the reason names is as far as the rule goes.
    own = [it for it in rewrite.path.split("/")[:-1] if contains(reason, it if "_" in it else f" {it}/ ")]
    # Any other is where the thing belongs, or where it is wrapped.
    involved = "".join((rewrite.path, *rewrite.bad, *rewrite.good))
    named = (it.rstrip("/") for it in _FOLDER.findall(reason))
    return CodeTrigger(
        files=tuple(f"*{own[-1]}/{glob}" for glob in files) if own else files,
        not_in=tuple(it for it in named if f"{it}/" not in involved and it != "and/or")[:2],
        in_tests=code.is_test(rewrite.path),
    )


def _derive(rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    gone = fresh(rewrite.removed, rewrite.inserted)
    telling = [it for it in gone if not it.in_string and not it.is_common]
    if len(rewrite.removed) == 1 and (setting := _SETTING.fullmatch(rewrite.removed[0])):
        if setting[2].isdigit():
            yield replace(base, all_of=(rewrite.removed[0].strip(" \t,"),), any_number=True)
        yield replace(base, all_of=(setting[1], setting[2]))
    elif (colour := _COLOUR.search(" ".join(rewrite.removed))) and "#" not in "".join(rewrite.inserted):
        yield replace(base, all_of=(colour[0],), any_number=True)
    elif name := _chained(telling, reason) or best(gone, reason):
        if name.in_string:
            yield from _in_a_string(name, rewrite, reason, base)
        elif name.weight(reason) >= (2 if len({it.text for it in telling}) > 1 else 0) or _is_chain(
            name, gone
        ):
            yield from _replaced(name, rewrite, reason, base)
    else:
        yield from (reshaped if rewrite.removed else left_out)(rewrite, reason, base)


def _chained(gone: list[Name], reason: str) -> Name | None:
    """A name and its member that went together count for more than a call around them."""
    chains = [it for it in gone if _is_chain(it, gone)]
    return None if any(mentions(reason, it.text) for it in gone) else best(chains, reason)


def _is_chain(name: Name, gone: list[Name]) -> bool:
    return not name.before.endswith(".") and any(name.after.startswith(f".{it.text}.") for it in gone)


def _in_a_string(name: Name, rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    call = enclosing_call(name.before, qualified=False)
    new = best([it for it in fresh(rewrite.inserted, rewrite.removed) if not it.in_string], reason)
    if call and new and not mentions(reason, name.text) and mentions(reason, new.text):
        # Whatever the string said, it should not have been written out.
        yield replace(base, all_of=(f"{call[0]}(",), any_of=(f'{call[0]}("', '= "'), unless=(new.text,))
    if name.weight(reason) >= 0 and not name.is_common and "://" not in name.before:
        yield replace(base, all_of=(*call, name.text))


def _replaced(name: Name, rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    kept = "".join(rewrite.inserted)
    if name.before.endswith("@"):
        bare = not name.after.startswith("(")
        yield replace(base, all_of=("@", name.text), unless=(f"{name.text}(",) if bare else ())
        return
    if name.text[0] == "-":
        yield replace(base, all_of=(name.text,), files=())  # an option is the same in any kind of file
        return
    phrase = name.text
    if members := _MEMBERS.match(name.after):
        if _VARIABLE.fullmatch(name.text) and members[0] in kept:
            return  # the same thing was asked of another variable
        phrase = re.findall(r"\w+\W+\w+$", name.text + members[0])[0]
        member = code.NAME.findall(phrase)[-1]
        if name.text[0].isupper() and mentions(reason, name.text) and member.lower() not in reason.lower():
            yield replace(base, all_of=(name.text + re.split(r"\w", members[0])[0],))
    elif name.after[:1] == ".":
        member = code.NAME.match(name.after, 1)
        phrase += f".{member[0]}" if member and not contains(kept, member[0]) else "."
    elif (
        (qualifier := _QUALIFIER.search(name.before))
        and name.before[: qualifier.start()][-1:] != "."
        and qualifier[0].rstrip(".:->") not in kept
    ):
        if (
            name.is_compound
            and qualifier[0][0].isupper()
            and re.split(r"(?<=[a-z])[A-Z]", name.text)[0] in kept
        ):
            yield replace(base, all_of=(qualifier[0],))  # the same thing was done by another library
        stands_alone = name.is_compound and not mentions(reason, qualifier[0].rstrip(".:->"))
        phrase = name.text if stands_alone else qualifier[0] + name.text
    elif qualifier and qualifier[0][0].isupper() and not name.is_compound:
        phrase = qualifier[0] + name.text
    elif (argument := re.match(r"\((\w+)", name.after)) and mentions(reason, argument[1]):
        phrase += argument[0] if argument[1][0].isupper() else ""
    elif not name.is_compound:
        phrase = _with_signs(name)
    # People name a family of calls by what its members start with.
    family = [it for it in re.findall(r"\w+\.\w+", reason) if phrase.startswith(it) and it != phrase]
    phrase = f"{family[0]}*" if family else phrase
    companions = _companions(name, phrase, kept, reason)[:1]
    if companions or not (name.is_common and phrase.startswith(name.text)):
        yield replace(base, all_of=(phrase, *companions))


def _with_signs(name: Name) -> str:
    """A plain word has many uses, which the signs around it tell apart."""
    before, after = re.search(r"\)\.$|[^\w\s]\s?$|$", name.before), re.match(r"\s?[^\w\s]|", name.after)
    assert before and after
    if name.after[:1] == "(":
        return f"{'.' * name.before.endswith('.')}{name.text}("
    if name.is_common:
        return f"{before[0]}{name.text}{after[0]}".strip()
    return before[0] + name.text if before[0] in (":", ".", ").") else name.text


def _companions(name: Name, phrase: str, kept: str, reason: str) -> list[str]:
    """What else must be on the line, where the name is fine by itself."""
    gone = fresh([name.after], [kept])
    found = [it.text for it in gone if it.is_common and (f"'{it.text}'" in reason or it.before == "(")]
    outer = enclosing_call(name.before, qualified=True)
    if outer and "." in outer[0] and mentions(reason, owner := outer[0].partition(".")[0]) and owner in kept:
        found.append(f"{owner}.")  # the fault is in what it was given to
    if phrase == name.text and name.is_common:
        found += [it.text for it in names_in([name.after]) if it.after[:1] in "(<[" and not it.is_common]
    elif phrase.strip(".(") == name.text and len(name.text) < 5 and not mentions(reason, name.text):
        found += [f"{it.text}(" for it in gone if it.after[:1] == "("]
    return found
