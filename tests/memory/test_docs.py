"""Each example on the library's page, run on its own."""

import ast
import asyncio
import inspect
import re

import pytest

from tests.support.isolation import REPOSITORY

PAGE = (REPOSITORY / "docs/memory-library.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^```python\n(.*?)^```$", PAGE, re.DOTALL | re.MULTILINE)


def test_every_block_on_the_page_is_an_example_that_checks_itself():
    assert PAGE.count("```") == 2 * len(EXAMPLES) > 0
    assert all("assert " in example for example in EXAMPLES)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(1, len(EXAMPLES) + 1))
def test_example(example, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "DATABASE_URL" in example:
        monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres").new_database())
    code = compile(example, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(running := eval(code, {"__name__": "__main__"})):
        asyncio.run(running)
