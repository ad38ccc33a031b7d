"""Cuts a shell line into simple commands, each still as it was typed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_LENGTH = 20_000
"""Only this much of a line is read."""
MAX_NESTING = 40
"""Commands inside more constructs than this are not seen."""
MAX_COMMANDS = 200
MAX_PIPES = 1000
"""The parser takes quadratic time over a pipeline with errors, so a line ends after this many `|`."""
MAX_READS = 4000
"""How often the parser may ask for more of a line. One without errors needs a few hundred at most."""
_READ_BYTES = 256

_BASH = Language(tree_sitter_bash.language())
_WORD = r"""(?:[^\s'"\\$`(){}<>|&;#]|'[^']*+'|"(?:[^"\\$`]|\\.)*")+"""
# The first sign that needs the parser takes the rest of the line with it, or each open quote would scan it.
_TOKEN = re.compile(rf"(\d?>&\d|&&|\|\||[|;\n])|(\d?>>?) *({_WORD})|({_WORD})|(\S)(?s:.*)")
_KEYWORDS = frozenset({"if", "for", "while", "until", "case", "select", "function", "!", "[", "[["})
_JOINERS = frozenset({"&&", "||", "|", "|&", ";", "&"})
_COMMANDS = frozenset({"command", "declaration_command"})
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_SCOPES = frozenset({"subshell", "command_substitution", "process_substitution"})
_INERT = frozenset({"comment", "heredoc_body", "raw_string", "word", "function_definition"})
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r'\\(["\\$`])')


class Piece(NamedTuple):
    words: list[str]
    writes: list[str]
    """The files that its output is redirected to."""
    then: str
    """The operator that follows it. With no words, `(` or `)` marks the edge of a subshell."""
    stdin: str = ""
    """The text of its here-document or here-string."""


def split(line: str) -> list[Piece]:
    line = line[:MAX_LENGTH]
    pieces = split_plain(line)
    return (split_any(line) if pieces is None else pieces)[:MAX_COMMANDS]


def split_plain(line: str) -> list[Piece] | None:
    """Most lines are only words, quotes and operators, and need no parser. None for the others."""
    pieces: list[Piece] = []
    words: list[str] = []
    writes: list[str] = []
    for operator, _, target, word, other in _TOKEN.findall(line):
        if word:
            if not words and word in _KEYWORDS:
                return None
            words.append(word)
        elif other:
            return None
        elif target:
            writes.append(target)
        elif words and ">" not in operator:
            pieces.append(Piece(words, writes, ";" if operator == "\n" else operator))
            words, writes = [], []
    if words:
        pieces.append(Piece(words, writes, ";"))
    return pieces


def split_any(line: str) -> list[Piece]:
    pieces: list[Piece] = []
    source = b"|".join(line.encode(errors="replace").split(b"|")[: MAX_PIPES + 1])
    stack: list[tuple[Node | str, int]] = [(_parse(source), 0)]
    while stack and len(pieces) < MAX_COMMANDS:
        node, depth = stack.pop()
        if isinstance(node, str):
            pieces.append(Piece([], [], node))
        elif node.type in _JOINERS:
            if last := _last_command(pieces):
                pieces[last - 1] = pieces[last - 1]._replace(
                    then=node.type[0] if node.type == "|&" else node.type
                )
        elif node.type in ("heredoc_redirect", "herestring_redirect") and _last_command(pieces):
            _feed(node, pieces, source)
            stack.extend((part, depth + 1) for part in reversed(node.children) if depth <= MAX_NESTING)
        elif node.type == "file_redirect":
            _redirect(node, pieces, source)
        elif node.type not in _INERT and depth <= MAX_NESTING:
            # A chain of `&&` nests to the left, though nobody would call it nested.
            depth += node.type not in ("list", "pipeline", "redirected_statement")
            stack.extend((part, depth) for part in reversed(list(_visit(node, pieces, source))))
    return pieces


def unquote(word: str) -> str:
    if "'" in word or '"' in word or "\\" in word:
        return _QUOTED.sub(lambda part: part[1] or part[3] or _ESCAPED.sub(r"\1", part[2] or ""), word)
    return word


def outside_quotes(word: str) -> str:
    return _QUOTED.sub("", word)


def _parse(source: bytes) -> Node:
    """Parses as much as it can within `MAX_READS`. After each error the parser reads ahead anew."""
    reads = count()

    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + _READ_BYTES] if next(reads) < MAX_READS else b""

    # A parser cannot be shared between threads, and costs next to nothing to make.
    return Parser(_BASH).parse(read).root_node


def _visit(node: Node, pieces: list[Piece], source: bytes) -> Iterator[Node | str]:
    """Takes the node's own command, if it is one, and yields what is left to look into."""
    if node.type in _COMMANDS:
        parts = [child for child in node.children if child.type not in _REDIRECTS]
        pieces.extend(Piece(words, [], ";") for words in _by_line(parts, source))
        for part in parts:
            if "(" in (text := _text(part, source)) or "`" in text:
                yield from part.children if part.type == "variable_assignment" else [part]
    elif node.type == "variable_assignment":
        pieces.append(Piece([_text(node, source)], [], ";"))
        yield from node.children
    elif node.type in _SCOPES:
        yield "("
        yield from node.children
        yield ")"
    else:
        yield from node.children


def _feed(node: Node, pieces: list[Piece], source: bytes) -> None:
    last = _last_command(pieces) - 1
    bodies = [child for child in node.children if child.type == "heredoc_body"] or node.children[-1:]
    pieces[last] = pieces[last]._replace(stdin=_text(bodies[0], source))


def _redirect(node: Node, pieces: list[Piece], source: bytes) -> None:
    targets, *later = _by_line(node.children_by_field_name("destination"), source)
    if targets and (last := _last_command(pieces)):
        if any(child.type in (">", ">>", "&>", "&>>", ">|") for child in node.children):
            pieces[last - 1].writes.append(targets[0])
        # The grammar takes the arguments that follow a redirection for more of its targets.
        pieces[last - 1].words.extend(targets[1:])
    pieces.extend(Piece(words, [], ";") for words in later)


def _by_line(nodes: list[Node], source: bytes) -> list[list[str]]:
    """Groups words by their line. After a long pipeline, the grammar takes the next lines for arguments."""
    lines: list[list[str]] = [[]]
    end = 0
    for node in nodes:
        gap = source[end : node.start_byte] if lines[-1] else b""
        if gap.count(b"\n") > gap.count(b"\\\n") + gap.count(b"\\\r\n"):
            lines.append([])
        if node.type != "comment":
            lines[-1].append(_text(node, source))
        end = node.end_byte
    return [words for words in lines if words] or [[]]


def _last_command(pieces: list[Piece]) -> int:
    """Its position counted from 1; 0 if there is none."""
    return next((at for at in range(len(pieces), 0, -1) if pieces[at - 1].words), 0)


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")
