"""Finds a secret by the name that it is given, in a variable, a flag, a field, an element or a call."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from experience_engine.core.secret_rules.prose import is_ordinary, passphrase_at
from experience_engine.core.secret_rules.values import (
    Rule,
    Span,
    is_code,
    is_hexadecimal,
    is_literal,
    looks_like_password,
    looks_random,
    spellings,
)


class Kind(Enum):
    PASSWORD = auto()
    """A person chose it, so it may be any word."""
    TOKEN = auto()
    """A program made it, so plain words are more likely a label: `token: "identifier"`."""


_NAME_START = re.compile(r"[\w.-]{0,60}", re.ASCII)
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(
    r"(?:pass(?:word|wd|phrase|code)s?|\b(?:db|ssh|require|store|key|admin|root|user|smtp)?pass"
    r"|\b(?:root|bind|db)?pwd?|\bpsk|\bpin|masterauth|mnemonic|seed phrase|\bidentified)\b"
)
_TOKEN = re.compile(
    r"(?:secrets?|token|\bcredentials?|\bcreds?|\bauth|\bsalt|\bpepper"
    r"|(?:api|access|secret|private|auth|account|app|client"
    r"|signing|encryption|master|licen[sc]e|subscription|service|shared|admin|deploy|write) ?keys?)\b"
)
_VARIABLE_KEY = re.compile(r"^(?!.*(?:CACHE|SORT|PRIMARY|PUBLIC|STORAGE|PARTITION)_KEY).*_KEY(?:_|$)")
_ABOUT_A_SECRET = re.compile(
    r"\b(?:file|path|dir|url|uri|endpoint|host|name|ids?|arn|ref|type|kind|mode|method|provider|scheme|user"
    r"|username|count|len|length|size|limit|usage|ttl|timeout|expiry|expires|at|policy|field|label|prompt"
    r"|header|prefix|pattern|regex|format|env|var|stdin|fd|command|cmd|helper|store|manager|error|message"
    r"|required|enabled|input|reset|authentication|encryption|rate|through|version|domain"
    r"|region|scope|threshold|page|requests)\b"
)
"""After the secret's word, these make the name one of something else: `TOKEN_FILE`, `passwordLength`."""

_QUOTE = r"""\\?["']"""
_ASSIGNMENT = re.compile(
    rf"""(?P<name>[\w-]{{1,60}}+)
    (?: (?P<firm>
            (?:{_QUOTE})?[ ]?[,;]?\s{{0,40}}(?:{_QUOTE})?[Vv]alue(?:{_QUOTE})?[ ]?[:=][ ]?  # name, value
          | "[ ]\{{[^{{}}]{{0,200}}?default[ ]{{0,20}}=[ ]  # a variable of Terraform
          | :[ ][|>]-?\r?\n[ ]{{1,40}}  # a block of YAML
          | :-(?=[^\s}}]{{1,200}}\}})  # the shell's default
          | (?:{_QUOTE}|\*\*|`)?\]?[ \t]{{0,40}}
            (?::[ ]?(?:&?str|[Ss]tring)[ ]?=|[ ]string[ ]=|[:?]=|=>|[=!]==?(?=[ ]?["'])|[:=](?![:=]))
            (?:\*\*(?=[ ]))?[ \t]{{0,40}}
          | ["']?>(?=[^<\n]{{1,200}}</)  # XML
          | </key>\s{{0,40}}<string>  # a property list
          | [ ](?:WITH[ ]\w{{1,40}}[ ]|with[ ]\w{{1,40}}[ ])?(?:BY|by)[ ](?=["'])  # SQL
        )
      | (?P<call> (?:{_QUOTE}[)\]]?(?:,|[ ]or|[ ]\|\||[ ]\?\?)|[ ]\|\||[ ]\?\?|\()[ ]?(?=["']) )
      | [ \t]{{1,40}}(?:\|[ ]{{1,40}})?
    )
    (?: (?:[bfr@]|![a-z_]{{1,20}}[ ]|\[\]byte\(|SecretStr\(|Buffer\.from\()?
        \\?(?P<quote>["'`]) (?P<quoted>(?:(?!\\?(?P=quote))[^\n]){{3,400}}) \\?(?P=quote)
      | ["']? (?P<bare>[^\s"'`]{{3,400}}+) )""",
    re.ASCII | re.VERBOSE,
)
_BARE_END = re.compile(r"[;&,](?=[\w.-]+=|[;&|])|\\[nr]|</|[)\]},;\\]+$|\.$|$")
_LABEL = re.compile(r"(?i)[a-z_ .-]*(?:pass|pw|secret|token|key|hash|cred)[a-z_ .:-]*$")
_ALSO_PLAIN_WORDS = frozenset({"pass", "pin", "pw", "auth"})
"""Names that are as often about something else, such as a test that passes."""
_LAST_ARGUMENT = re.compile(r"""[^\n)]{1,200}?, (["'])(?P<value>[^"'\n]{4,100})\1(?:\)|, [\w{]+[=: ])""")
_SETTING = re.compile(r"(?:^|\n)[ \t]*(?:ENV|ARG|setx?(?: -\w+)*|setenv|export)? ?$|\b(?:set|login \S+) $")
"""What stands before a name that a mere space links to its value."""


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """Tells which kind of secret a name announces, if any."""
    words = " ".join(_NAME_PARTS.findall(name)).lower()
    if name in ("PWD", "OLDPWD"):
        return None
    for pattern, kind in ((_PASSWORD, Kind.PASSWORD), (_TOKEN, Kind.TOKEN)):
        if found := list(pattern.finditer(words)):
            return None if _ABOUT_A_SECRET.search(words, found[-1].end()) else kind
    variable = _VARIABLE_KEY.search(name)
    return Kind.TOKEN if variable and not _ABOUT_A_SECRET.search(words.rpartition("key")[2]) else None


def _named(text: str, cue: int) -> Iterator[Span]:
    # Go's tests print `--- PASS: Name`.
    if text.endswith("--- ", 0, cue) or not (found := _ASSIGNMENT.match(text, cue)):
        return
    lead = _NAME_START.match(text[max(cue - 60, 0) : cue][::-1])
    name_start = cue - (lead.end() if lead else 0)
    name = text[name_start : found.end("name")]
    if not (kind := kind_of(name)):
        return
    start, end = _value_span(found)
    value, before = text[start:end], text[max(name_start - 40, 0) : name_start]
    if len(value) < 3 or not is_literal(value):
        return
    if kind is Kind.PASSWORD and found["firm"] and found["bare"] and (phrase := passphrase_at(text, start)):
        yield phrase
    elif _is_secret(found, name, kind, value, before):
        yield start, end


def _value_span(found: re.Match[str]) -> Span:
    """Leaves out what only follows an unquoted value: a bracket, or the next field of a URL."""
    if found["quoted"]:
        return found.span("quoted")
    start, cut = found.start("bare"), _BARE_END.search(found["bare"])
    return start, start + (cut.start() if cut else 0)


def _is_secret(found: re.Match[str], name: str, kind: Kind, value: str, before: str) -> bool:
    """Weighs the value against its place: the surer the place, the plainer a value may be."""
    if _is_setting(found, name, before):
        return kind is Kind.PASSWORD or (len(value) >= 6 and not value.isdigit())
    if found["bare"] and is_code(value):
        return False
    if _is_opaque(value, kind, linked=bool(found["firm"]) or name.startswith("--")):
        return True
    if _LABEL.match(value) and " " in value:
        return False
    if name.lower() in _ALSO_PLAIN_WORDS:
        return _is_assigned_a_word(found, name, value)
    if kind is Kind.PASSWORD:
        return _is_plain_password(found, name, value, before)
    return bool(found["firm"]) and _is_plain_token(found, name, value)


def _is_assigned_a_word(found: re.Match[str], name: str, value: str) -> bool:
    return name.lower() in ("pass", "pw") and "=" in (found["firm"] or "") and value.isalpha()


def _is_setting(found: re.Match[str], name: str, before: str) -> bool:
    """Tells whether the value is that of a variable or a flag, where no code or prose stands."""
    link = found.string[found.end("name") : found.start("quote" if found["quoted"] else "bare")]
    if name.startswith("-"):
        takes_value = kind_of(name) is Kind.PASSWORD and not name.startswith(("--no-", "--ask-"))
        return link == "=" or (link == " " and takes_value)
    if before.endswith(":") and name.startswith("_auth"):  # npm's settings
        return True
    return name.isupper() and _sets_variable(found, name, link, before)


def _sets_variable(found: re.Match[str], name: str, link: str, before: str) -> bool:
    if name.endswith("KEY"):  # plain words are more likely the key of a map or a cache
        return len(found["quoted"] or "") >= 20 and bool(re.search(r"[^\w .:/{}-]", found["quoted"]))
    if link == ": ":
        return "_" in name and not is_code(found["bare"] or "")
    if link == " ":
        return "_" in name and before.endswith(("ENV ", "-x ", "-gx ", "setx "))
    return link in ("=", ":-")


def _is_opaque(value: str, kind: Kind, linked: bool) -> bool:
    if " " in value:
        return False
    if kind is Kind.PASSWORD or linked:
        mixed = (
            looks_like_password(value) or is_hexadecimal(value) or (len(value) > 9 and looks_random(value))
        )
        return mixed and (kind is Kind.PASSWORD or len(value) >= 8)
    return len(value) >= 12 and looks_like_password(value) and (looks_random(value) or is_hexadecimal(value))


def _is_plain_password(found: re.Match[str], name: str, value: str, before: str) -> bool:
    is_label = _LABEL.match(value) and not value.lower().startswith(("super", "my", "top"))
    if found["quoted"]:
        return bool(found["firm"]) or not (is_label or found["quote"] == "`")
    is_argument = found["bare"].endswith((",", ")", ";")) and not before.endswith(";")
    if is_label or is_argument:
        return False
    ends_clause = not re.match(r" [A-Za-z]", found.string[found.end() : found.end() + 2])
    if found["firm"]:
        return ends_clause or found["firm"] == "=" or not is_ordinary(value)
    return ends_clause and name.islower() and bool(_SETTING.search(before))


def _is_plain_token(found: re.Match[str], name: str, value: str) -> bool:
    if len(value) < 8 or (value.isdigit() and len(value) < 16):
        return False
    if re.search(r"(?i)secret(?!s)|api.?key", name):
        return bool(found["quoted"]) or "-" in value or (value.islower() and not _LABEL.fullmatch(value))
    has_digit = any(map(str.isdigit, value))
    return " " not in value and ((has_digit and "/" not in value) or (value.isalnum() and len(value) >= 24))


def _login_call(text: str, cue: int) -> Iterator[Span]:
    """Finds the last argument of a call that takes a user or a payload, and then a secret."""
    if (found := _LAST_ARGUMENT.match(text, cue)) and is_literal(found["value"]):
        yield found.span("value")


RULES: list[Rule] = [
    (spellings("pass", "pw", "psk", "secret", "token", "key", "cred", "auth", "identified"), _named),
    (
        ("PIN", "pin:", "pin=", "SALT", "salt:", "salt =", "PEPPER", "SEED_PHRASE", *spellings("mnemonic")),
        _named,
    ),
    (
        ("auth=(", "auth = (", "Auth(", ".auth(", "authenticate(", "login(", "Credential(", "Credentials("),
        _login_call,
    ),
    (("getConnection(", "_connect(", "jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("), _login_call),
]
