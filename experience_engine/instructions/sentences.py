"""Finds the rules in an instruction file, each as a sentence that can stand alone. It writes no triggers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from experience_engine.core.events import MARKER
from experience_engine.core.quoting import sentences

LONGEST_RULE = 240
MOST_RULES = 300
_MOST_COMMANDS = 5
"""A longer block of code is a script or a menu, and not a list of checks."""
_MOST_REMARKS = 10
_BELOW_HEADINGS = 7
_SHELLS = ("", "bash", "console", "sh", "shell", "zsh")

_LABEL = re.compile(
    r"(?i)^(?:[^\w`]+|\[[ x]\]|(?:important|critical|note|rule|warning|remember)\b ?[:!-]){1,4}"
)
_DIRECTIVE = re.compile(
    r"(?i)^(?:please )?(?:always|never|do not|don['’]?t|avoid|no |only|prefer|ensure|(?:make|be) sure|ask)"
    r"|\b(?:must|should (?:always|never|not))\b|\byou (?:always|never|should)\b"
    r"|[,;—-] (?:never|do not|don['’]t)\b"
    r"|^(?:we )?use\b.*\b(?:not|never|instead of|rather than)\b"
    r"|^(?:run|update|add)\b.*\b(?:before|after|when(?:ever)?)\b|^(?:before|after|when)\b.*\b(?:run|update|add)\b"
)
_NEGATIVE = re.compile(r"(?i)\b(?:never|not|no|don['’]?t|avoid)\b")
_FORBIDS = re.compile(
    r"(?i)(?:(?:you )?(?:must |should )?(?:never|do not|don['’]?ts?|not)(?: do(?: th\w+| any of th\w+)?)?"
    r"|(?:things |what )?(?:to avoid|not to do)|avoid|forbidden|prohibited)"
)
_TIMING = re.compile(r"(?i)\b(?:before|after) [^,:;.()]{3,60}")
_GIT_HOOK = re.compile(r"(?i)\bpre-(commit|push) (?=check|step|requirement)")
_BARE_COMMAND = re.compile(r"(`[^`]+`)(?: ?[-–—:(].*)?")


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    titles: tuple[str, ...] = ()
    """The headings, lead-in lines and list items that it stands under."""
    remarks: tuple[str, ...] = ()
    """The sentences beside and above it that are not rules themselves."""


@dataclass(frozen=True, slots=True)
class Instructions:
    rules: tuple[Rule, ...]
    commands: tuple[str, ...]
    """The command lines that the file spells out, by which "the linter" may be known."""


def read_instructions(markdown: str) -> Instructions:
    blocks = list(_blocks(MarkdownIt().parse(markdown)))
    rules: dict[str, Rule] = {}
    for block in blocks:
        for text in _rules_in(block):
            if _DIRECTIVE.search(text) and 8 <= len(text) <= LONGEST_RULE and MARKER not in text:
                rules.setdefault(text, Rule(text, block.titles, block.remarks))
    commands = (
        line
        for block in blocks
        for line in (_lines(block.text) if block.is_code else re.findall(r"`([^`]{1,80})`", block.text))
        if re.fullmatch(r"[a-z./][\w./-]*(?: [\w./:=-]+){1,4}", line)
    )
    return Instructions(tuple(rules.values())[:MOST_RULES], tuple(dict.fromkeys(commands))[:MOST_RULES])


@dataclass(frozen=True, slots=True)
class _Block:
    text: str
    context: str
    """The line that introduces its list or code, or else its heading."""
    is_listed: bool = False
    is_code: bool = False
    titles: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


class _Outline:
    """Follows what the text at each point of a file stands under."""

    def __init__(self) -> None:
        self._sections = [_Section(depth=0, title="")]
        self._items: list[str] = []
        """For each list that is open, the text that it hangs from."""
        self._last = ""

    def take(self, previous: Token | None, token: Token) -> None:
        if token.type in ("bullet_list_open", "ordered_list_open"):
            self._items.append(self._last if self._items else "")
        elif token.type in ("bullet_list_close", "ordered_list_close"):
            self._items.pop()
        elif token.type == "inline" and previous and previous.type == "heading_open":
            self._open(int(previous.tag[1]), _plain(token))
        elif token.type == "inline":
            self._last = _plain(token)
            if not self._items:
                self._take_paragraph(self._last)

    def block(self, text: str, context: str, *, is_code: bool = False) -> _Block:
        titles = (*(section.title for section in self._sections), *self._items)
        above = (remark for section in self._sections for remark in section.remarks)
        return _Block(
            text=text,
            context=context,
            is_listed=bool(self._items),
            is_code=is_code,
            titles=tuple(filter(None, titles)),
            remarks=(*above, *(() if is_code else _remarks_in(text))),
        )

    def _take_paragraph(self, text: str) -> None:
        """A lead-in, or a few words with no full stop, serve as a heading below all the real ones."""
        if text.endswith(":"):
            self._open(_BELOW_HEADINGS + 1, text)
        elif 0 < len(text.split()) <= 6 and text[-1] not in ".!?" and _remarks_in(text):
            self._open(_BELOW_HEADINGS, text)
        else:
            remarks = self._sections[-1].remarks
            remarks += _remarks_in(text)[: _MOST_REMARKS - len(remarks)]

    def _open(self, depth: int, title: str) -> None:
        self._sections = [section for section in self._sections if section.depth < depth]
        self._sections.append(_Section(depth=depth, title=title[:LONGEST_RULE]))


@dataclass(frozen=True, slots=True)
class _Section:
    depth: int
    title: str
    remarks: list[str] = field(default_factory=list)


def _remarks_in(text: str) -> list[str]:
    plain = (_LABEL.sub("", sentence)[:LONGEST_RULE] for sentence in sentences(text))
    return [sentence for sentence in plain if not _DIRECTIVE.search(sentence)][:_MOST_REMARKS]


def _blocks(tokens: list[Token]) -> Iterator[_Block]:
    heading, lead_in, outline = "", "", _Outline()
    contexts: list[str] = []
    """For each list that is open."""
    for previous, token in zip([None, *tokens], tokens, strict=False):
        outline.take(previous, token)
        context = contexts[-1] if contexts else heading
        if token.type in ("bullet_list_open", "ordered_list_open"):
            contexts.append(lead_in or context)
        elif token.type in ("bullet_list_close", "ordered_list_close"):
            contexts.pop()
        elif token.type == "fence" and token.info.strip().lower() in _SHELLS:
            yield outline.block(token.content, lead_in or context, is_code=True)
        elif token.type == "inline" and previous and previous.type == "heading_open":
            heading = _plain(token)
        elif token.type == "inline":
            yield outline.block(_plain(token), context)
        if token.type != "paragraph_close":
            lead_in = _lead_in(token)


def _lead_in(token: Token) -> str:
    text = _plain(token) if token.type == "inline" else ""
    return sentences(text)[-1] if text.endswith(":") else ""


def _plain(inline: Token) -> str:
    """Drops emphasis, links and HTML, and keeps the backticks that mark code."""
    parts = (
        f"`{child.content}`"
        if child.type == "code_inline"
        else child.content
        if child.type == "text"
        else " "
        for child in inline.children or ()
        if child.type in ("code_inline", "text", "softbreak", "hardbreak")
    )
    return " ".join("".join(parts).split())


def _rules_in(block: _Block) -> Iterator[str]:
    context = _LABEL.sub("", block.context).rstrip(": ")
    context = _GIT_HOOK.sub(r"before you \1:", context)
    if not block.is_code:
        for position, sentence in enumerate(sentences(block.text)):
            sentence = _LABEL.sub("", sentence)
            if sentence and not sentence.endswith((":", "?")) and " | " not in sentence:
                yield _in_context(sentence, context) if block.is_listed and position == 0 else sentence
    elif _TIMING.search(context) and len(lines := _lines(block.text)) <= _MOST_COMMANDS:
        yield from (_in_context(f"`{line}`", context) for line in lines)


def _in_context(item: str, context: str) -> str:
    """Makes "Before committing, run `make lint`" of a bullet and the heading above it."""
    command = _BARE_COMMAND.fullmatch(item)
    clause = f"run {command[1]}" if command else item[0].lower() + item[1:]
    if _FORBIDS.fullmatch(context) and not _NEGATIVE.search(item):
        return f"Never {clause}"
    timing = _TIMING.search(context)
    if timing and not (_TIMING.search(item) or _NEGATIVE.search(item) or _NEGATIVE.search(context)):
        return f"{timing[0][0].upper()}{timing[0][1:].strip()}, {clause}"
    return item


def _lines(code: str) -> list[str]:
    lines = (re.sub(r"(?:^|\s)#.*", "", line).strip().removeprefix("$ ") for line in code.splitlines())
    return [line for line in lines if line]
