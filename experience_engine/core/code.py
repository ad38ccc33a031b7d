"""Source text as tokens, without its comments, whatever the language."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache

from experience_engine.core.events import Change

MAX_LENGTH = 200_000
"""Only this much of an edit is read."""
MAX_LINE = 1000

NAME = re.compile(r"\b[^\W\d]\w+")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_PHRASE_TOKEN = re.compile(r"\*?\w+\*?|[^\w\s]")
# An escaped quote is passed over, so that no stretch of text is scanned for a closing quote twice.
_STRING = r"""\\[\\"']|"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'"""
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_COMMENTS = {
    "hash": r'(?<!\S)#.*|^[ \t]*"""(?s:.*?)(?:"""|\Z)',
    "slash": rf"(?<![:\\])//.*|{_BLOCK}|^[ \t]*\*(?: .*)?$",
    "dash": rf"--.*|{_BLOCK}",
    "markup": r"<!--(?s:.*?)(?:-->|\Z)",
}
_SCANNERS = {style: re.compile(rf"{form}|({_STRING})", re.MULTILINE) for style, form in _COMMENTS.items()}
_STYLES = {
    "slash": "c cc cjs cpp cs css cts dart go gradle groovy h hpp java js json jsonc jsx kt kts m mjs mts "
    "php proto rs scala scss svelte swift ts tsx vue zig",
    "dash": "elm hs lua sql",
    "markup": "csproj htm html md mdx props svg xaml xml",
}
_STYLE = {extension: style for style, extensions in _STYLES.items() for extension in extensions.split()}
_LANGUAGES = {
    "c": "c h",
    "c++": "cpp cc hpp",
    "elixir": "ex exs",
    "kotlin": "kt kts",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx",
    "yaml": "yml yaml",
}
"""Those that have more than one extension."""
_SHORT_NAMES = {
    "go": "go",
    "java": "java",
    "php": "php",
    "python": "py",
    "ruby": "rb",
    "rust": "rs",
    "sql": "sql",
}
_COMMON = (
    "all and as async await break case const def default do else end false final for from func function get "
    "if in is let new nil none not null of or private public return self set static switch this true try val "
    "var void while with"
)
COMMON_WORDS = frozenset(_COMMON.split())
"""So many languages use these so much that none says anything by itself."""
_PROSE = frozenset({"adoc", "md", "mdx", "rst", "txt"})
_TEST_PATH = re.compile(r"(?i:(?:^|[/_.-])(?:tests?|specs?|e2e|testdata)(?:[/_.-]))|[a-z]Tests?[./]")


def extension(path: str) -> str:
    """The whole name, for a file such as `Dockerfile`."""
    return path.rpartition("/")[2].rpartition(".")[2]


def language(path: str) -> str:
    suffix = extension(path).lower()
    return next((name for name, suffixes in _LANGUAGES.items() if suffix in suffixes.split()), suffix)


def kindred(path: str) -> tuple[str, ...]:
    """Globs for the files that are written in the same language."""
    if "." not in path.rpartition("/")[2]:
        return (f"*{extension(path)}",)
    return tuple(f"*.{suffix}" for suffix in _LANGUAGES.get(language(path), extension(path)).split())


def globs_of_language(name: str) -> tuple[str, ...]:
    """Globs for the files of a language that a person names. Empty if it is none that we know."""
    suffixes = _LANGUAGES.get(name.lower()) or _SHORT_NAMES.get(name.lower(), "")
    return tuple(f"*.{suffix}" for suffix in suffixes.split())


def is_prose(path: str) -> bool:
    return extension(path).lower() in _PROSE and "requirements" not in path and "CMakeLists" not in path


def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def ignores_case(path: str) -> bool:
    return extension(path).lower() == "sql"


def code_lines(text: str, path: str) -> list[str]:
    """The lines that hold code, with their indentation."""
    return list(_code_lines(text[:MAX_LENGTH], _STYLE.get(extension(path).lower(), "hash")))


@lru_cache(maxsize=32)
def _code_lines(text: str, style: str) -> tuple[str, ...]:
    """Each lesson that may fire on an edit asks for its lines again."""
    code = _SCANNERS[style].sub(lambda found: found[1] or "", text)
    return tuple(line[:MAX_LINE].rstrip() for line in code.splitlines() if line.strip())


def tokens_of(text: str) -> list[str]:
    """Names, numbers and single signs. Both kinds of quote read the same."""
    return _TOKEN.findall(text.replace("'", '"'))


def spaced(line: str) -> str:
    """The form in which phrases are looked for, so that spacing does not matter."""
    return f" {' '.join(tokens_of(line))} "


@lru_cache(maxsize=4096)
def needle(phrase: str) -> str:
    """What to look for in a spaced line. A `*` that starts or ends the phrase leaves the name open."""
    text = " ".join(_PHRASE_TOKEN.findall(phrase.replace("'", '"')))
    opens, closes = text[:1] == "*" and text[1:2].isalnum(), text[-1:] == "*" and text[-2:-1].isalnum()
    inner = " ".join(tokens_of(text[opens : len(text) - closes]))
    return f"{'' if opens else ' '}{inner}{'' if closes else ' '}"


def added_lines(change: Change) -> list[str]:
    """Lines of code that the edit brings in: not those it keeps, re-indents or removes."""
    return lines_beyond(code_lines(change.new, change.path), code_lines(change.old, change.path))


def lines_beyond(lines: list[str], others: list[str]) -> list[str]:
    kept = Counter(line.strip() for line in others)
    found = []
    for line in lines:
        kept[line.strip()] -= 1
        if kept[line.strip()] < 0:
            found.append(line)
    return found
