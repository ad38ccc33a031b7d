"""What a secret looks like: by its issuer's format, by the name that it is given, or by where it stands.

A rule is some literal cues and a finder, which is called with the position of a cue.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module

REDACTED = "[REDACTED]"

Span = tuple[int, int]
Finder = Callable[[str, int], Span | None]

_ISSUED_REACH = 256
_TOKEN_START = re.compile(r"[\w.:+/=-]{20}", re.ASCII)
_TOKEN_REST = re.compile(r"(?:[\w+/=-]|\.(?=[\w-]))*", re.ASCII)
_STAND_IN = re.compile(r"\$[{(A-Z_]|\$[a-z_]+$|[<{\[*`]|%[s(A-Z]|\.\.\.|…|(?i:x{4}|your[_ -])")


def _issued(plugin: str, detector: str, lead: int = 0) -> Finder:
    """A format that detect-secrets maintains, starting `lead` characters before the cue.

    Only its patterns are used: its detectors can also send what they find to the issuer, to verify it.
    """

    @cache
    def patterns() -> list[re.Pattern[str]]:
        # Importing it takes 0.2 s and 12 MB, so it waits for something that looks like a token.
        return list(getattr(import_module(f"detect_secrets.plugins.{plugin}"), detector).denylist)

    def find(text: str, cue: int) -> Span | None:
        start = cue - lead
        if start < 0 or not _TOKEN_START.match(text, start):
            return None
        for pattern in patterns():
            if found := pattern.match(text, start, start + _ISSUED_REACH):
                rest = _TOKEN_REST.match(text, found.end())
                return start, (rest or found).end()
        return None

    return find


def _placed(pattern: str) -> Finder:
    """A pattern that starts at the cue, and whose last group to match is the secret."""
    compiled = re.compile(pattern, re.ASCII)

    def find(text: str, cue: int) -> Span | None:
        found = compiled.match(text, cue)
        if not found or _STAND_IN.match(found[found.lastindex or 0]):
            return None
        return found.span(found.lastindex or 0)

    return find


def _prefixed(*prefixes: str) -> tuple[tuple[str, ...], Finder]:
    """A prefix and then a long random run, which a hyphenated name does not have."""
    prefix = "|".join(map(re.escape, prefixes))
    starts_a_word = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
    random = r"(?=[\w-]{0,60}?(?:[A-Za-z0-9]{20}|[A-Z][a-z]?\d|\d[a-z]?[A-Z]))(?=[\w-]{0,80}?[\dA-Z])"
    return prefixes, _placed(rf"{starts_a_word}(?:{prefix}){random}[\w-]{{20,}}+")


_NAMED = re.compile(
    r"""(?: (?P<password> pass(?:word|wd|phrase) | (?<![a-z])pass | (?<=[_;])pwd )
          | secret | token | key | credentials? | (?<![a-z])auth )
        (?: [_-]?(?:base|data|value|string|\d) )?
        (?P<link> (?:\\?["'])?\]?[ \t]{0,20}(?::[ ]?(?:str|string)[ ]?=|:=|=>|[:=](?![:=]))[ \t]{0,20}
                | >(?=[^<\s]{1,200}</) | [ ]is:?[ ] | [ ] )
        (?: \\?(?P<quote>["'`]) (?P<quoted>(?:(?!\\?(?P=quote))[^\n]){4,400}) \\?(?P=quote)
          | ["']? (?P<bare>[^\s"'`\\,;&<>(){}\[\]]{4,400}+) (?![(\[]) )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_NAME_START = re.compile(r"[\w-]*$", re.ASCII)
_BARE_REST = re.compile(r"""[^\s"'`\\,;&<>(){}\[\]]*+""")
_SECRET_KEY = re.compile(
    r"(?i:api|access|secret|private|auth|account|app|client|signing|encryption|master|license|subscription)"
    r"[_-]?$|[A-Z]_$"
)
_CODE = re.compile(
    r"[A-Za-z_$][\w$]*(?:[?!]?\.[A-Za-z_$][\w$]{0,30})+[!?]?$|[~.]{0,2}/[\w.-]+/[\w./-]*$|\w+://|--?[a-z]"
    r"|[a-z]+(?:_[a-z]+\d*)+$|[A-Z]+(?:_[A-Z]+\d*)+$"
    r"|(?i:true|false|null|none|undefined|string|bytes|boolean|number|required|optional|text|varchar)\W?$"
)
_WORDS = re.compile(r"[A-Za-z_.:/ -]*+\d{0,2}[.:!?]?$")
_ABOUT_SECRETS = re.compile(r"(?i)[a-z_ -]*(?:pass|pw|secret|token|key|hash)[a-z_ -]*$")


def _named(text: str, cue: int) -> Span | None:
    """The value in `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …` or "the password is …"."""
    found = _NAMED.match(text, cue)
    if not found:
        return None
    value = found["quoted"] or found["bare"]
    if _STAND_IN.match(value) or not _is_secret(found, value):
        return None
    if found["quoted"]:
        return found.span("quoted")
    return found.start("bare"), (_BARE_REST.match(text, found.end()) or found).end()


def _is_secret(found: re.Match[str], value: str) -> bool:
    text, cue, link = found.string, found.start(), found["link"]
    word = text[cue : found.start("link")]
    name_start = _NAME_START.search(text[max(cue - 40, 0) : cue].rpartition("\n")[2])
    owner = name_start[0] if name_start else ""
    is_key = word[:3].lower() == "key"
    if (is_key and not _SECRET_KEY.search(owner)) or (word.lower() == "pass" and not owner):
        return False
    random = not (_WORDS.match(value) or _CODE.match(value) or " " in value)
    is_flag = owner.startswith("--")
    if link.strip(" :") == "is" or (link == " " and not is_flag):  # prose
        has_digit = any(map(str.isdigit, value))
        if found["password"]:
            return has_digit and len(value) >= 6 and not _CODE.match(value)
        return has_digit and random and len(value) >= 16
    is_variable = word.isupper() and link == "="
    if found["password"] or (is_variable and not is_key):
        is_code = text[found.end() : found.end() + 1] in (",", ")") and not random
        literal = found["quoted"] or is_variable or is_flag or not (is_code or _ABOUT_SECRETS.match(value))
        return bool(literal) and not (found["bare"] and _CODE.match(value) and not is_variable)
    return len(value) >= 8 and not value.isdigit() and (random or _is_long_literal(found, value))


def _is_long_literal(found: re.Match[str], value: str) -> bool:
    unbroken = value.isalnum() and len(value) >= 24
    return unbroken or (bool(found["quoted"]) and " " not in value and any(map(str.isdigit, value)))


_KEY_LINES_BACKWARDS = re.compile(r"(?:(?:\s|n\\){1,12}[A-Za-z0-9+/=]{1,80}+(?=\s|n?\\|$))+")
_KEY_END = re.compile(r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY")


def _key_tail(text: str, cue: int) -> Span | None:
    """The last lines of a private key whose beginning was cut off, as `tail` does."""
    if not _KEY_END.match(text, cue):
        return None
    lines = _KEY_LINES_BACKWARDS.match(text[max(cue - 8192, 0) : cue][::-1])
    return (cue - lines.end(), cue) if lines and lines.end() > 40 else None


def _spellings(*words: str) -> tuple[str, ...]:
    return tuple(spelling for word in words for spelling in (word, word.title(), word.upper()))


_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'-]\S*+))"""
_SAME_COMMAND = r"[^\n|;&]{0,200}?"

RULES: list[tuple[tuple[str, ...], Finder]] = [
    (("AKIA", "ASIA", "ABIA", "ACCA", "A3T"), _issued("aws", "AWSKeyDetector")),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), _issued("github_token", "GitHubTokenDetector")),
    (
        ("glpat-", "gldt-", "glft-", "glsoat-", "glrt-", "glcbt-", "glimt-", "glptt-", "glagent-", "gloas-"),
        _issued("gitlab_token", "GitLabTokenDetector"),
    ),
    (("eyJ",), _issued("jwt", "JwtTokenDetector")),
    (("-us1", "-us2", "-us3", "-us4", "-us5"), _issued("mailchimp", "MailchimpDetector", lead=32)),
    (("-us6", "-us7", "-us8", "-us9"), _issued("mailchimp", "MailchimpDetector", lead=32)),
    (("pypi-AgE",), _issued("pypi_token", "PypiTokenDetector")),
    (("SG.",), _issued("sendgrid", "SendGridDetector")),
    (("xox", "https://hooks.slack.com/"), _issued("slack", "SlackDetector")),
    (("sq0csp-",), _issued("square_oauth", "SquareOAuthDetector")),
    (("sk_live_", "rk_live_"), _issued("stripe", "StripeDetector")),
    ((":AA",), _issued("telegram_token", "TelegramBotTokenDetector", lead=8)),
    (tuple(f"SK{digit:x}" for digit in range(16)), _issued("twilio", "TwilioKeyDetector")),
    _prefixed("sk-", "sk_test_", "rk_test_", "whsec_", "gsk_", "xai-", "pplx-", "hf_", "r8_", "AIza"),
    _prefixed("github_pat_", "npm_", "dckr_pat_", "dop_v1_", "shpat_", "lin_api_", "ntn_", "sbp_", "glsa_"),
    _prefixed("ya29.", "GOCSPX-", "hvs.", "xapp-", "xoxb-", "xoxp-", "sntrys_", "ATATT", "AGE-SECRET-KEY-"),
    (_spellings("pass", "pwd", "secret", "token", "key", "credential", "auth"), _named),
    (
        _spellings("authorization"),
        _placed(r"""(?i)authorization\\?["']?\]? ?[:=] ?\\?["']?(?:basic|bearer|token) ([\w.~+/=-]{6,}+)"""),
    ),
    (("Bearer ", "bearer "), _placed(r"[Bb]earer ((?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{16,}+)")),
    (("Cookie: ", "cookie: "), _placed(r"""[Cc]ookie: ([\w.-]{1,80}=[^\n"']{8,}+)""")),
    (("://",), _placed(r"""://[^\s:/@"']{0,100}+:(?!\d+/)([^\s/"']{1,300})@(?=[\w\[$])""")),
    (("://",), _placed(r"://([A-Za-z0-9_-]{20,200}+)@")),
    (("sig=", "Signature="), _placed(r"(?<=[?&-])(?:sig|Signature)=([\w%+/=-]{16,}+)")),
    (("/api/webhooks/",), _placed(r"/api/webhooks/\d{1,30}/([\w-]{30,}+)")),
    (
        ("curl ",),
        _placed(rf"""curl(?:{_SAME_COMMAND}) (?:-u ?|--user[ =])["']?[^\s:]{{0,100}}:([^\s"']++)"""),
    ),
    (
        ("mysql", "mariadb"),
        _placed(rf"(?<![\w/.-])(?:mysql|mariadb)\w{{0,9}}(?= ){_SAME_COMMAND} -p{_ARGUMENT}"),
    ),
    (("sshpass -p",), _placed(rf"sshpass -p ?{_ARGUMENT}")),
    ((" login ",), _placed(rf" login(?= ){_SAME_COMMAND} -p {_ARGUMENT}")),
    (
        ("echo ", "printf "),
        _placed(
            rf"\w+(?: -n| '%s')? {_ARGUMENT} ?\| ?"
            rf"(?:sudo -\w*S|{_SAME_COMMAND}--(?:password-stdin|with-token))"
        ),
    ),
    ((" secret set ",), _placed(rf" secret set(?= ){_SAME_COMMAND} (?:--body|-b)[ =]{_ARGUMENT}")),
    ((":_auth",), _placed(rf":_auth(?:Token)?[ =]{_ARGUMENT}")),
    (("curl ",), _placed(rf"""curl{_SAME_COMMAND} (?:-b|--cookie) ["']?[\w.-]+=([^\s"']{{6,}}+)""")),
    ((" pass:",), _placed(r"""(?<=in|ut|ss) pass:([^\s"']++)""")),
    (("-storepass ", "-keypass "), _placed(rf"-\w+ {_ARGUMENT}")),
    (("sqlcmd ",), _placed(rf"sqlcmd(?= ){_SAME_COMMAND} -P ?{_ARGUMENT}")),
    (("mongo",), _placed(rf"(?<![\w/.-])mongo(?:sh|dump|restore)?(?= ){_SAME_COMMAND} -p {_ARGUMENT}")),
    (("redis-cli ",), _placed(rf"redis-cli{_SAME_COMMAND} -a {_ARGUMENT}")),
    (
        ("-----BEGIN ",),
        # Up to the next dashes, which start the END line, or to where a cut-off key stops.
        _placed(
            r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"((?=(?:\W|\\[nr]|\d){0,20}[\w+/-]{7})(?:[^-\[]|-(?!----)){16,16384})"
        ),
    ),
    (("-----END ",), _key_tail),
]
