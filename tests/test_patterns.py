"""Debian 12's Python 3.11.2 matches possessive and atomic groups wrongly, so no source has one."""

import ast
import re

import pytest

from tests.support.isolation import REPOSITORY

# A possessive quantifier on one character or class is safe. One after an interpolated part may not be.
_UNSAFE = re.compile(r"\(\?>|(?<!\\)[)\0](?:[*+?]|\{[\d,\0]+\})\+")


def unsafe_lines(source):
    for node in ast.walk(ast.parse(source)):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        if isinstance(node, ast.JoinedStr | ast.Constant):
            text = "".join(str(part.value) if isinstance(part, ast.Constant) else "\0" for part in parts)
            if _UNSAFE.search(text):
                yield node.lineno


@pytest.mark.parametrize("source", ['"(?:ab)*+"', '"(a|b){1,3}+"', '"(?>a)"', 'f"{x}++"', 'f"(a){{2}}+"'])
def test_each_spelling_is_noticed(source):
    assert list(unsafe_lines(source))


def test_no_source_has_a_possessive_or_atomic_group():
    folders = ("experience_engine", "hooks", "benchmarks")
    files = [file for folder in folders for file in (REPOSITORY / folder).rglob("*.py")]
    assert files
    assert [f"{file}:{line}" for file in files for line in unsafe_lines(file.read_text())] == []
