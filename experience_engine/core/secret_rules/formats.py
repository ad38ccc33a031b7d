"""Finds secrets by their issuer's format, or by their place in a URL, a header or a key file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from experience_engine.core.secret_rules.values import Finder, Rule, Span, is_stand_in, spellings

_ISSUED_REACH = 256
_TOKEN_START = re.compile(r"[\w.:+/=-]{20}", re.ASCII)
TOKEN_REST = re.compile(r"[\w+/=-]*(?:\.[\w-][\w+/=-]*){0,8}", re.ASCII)
_KEY_END = re.compile(r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY")
_KEY_LINES_BACKWARDS = re.compile(r"(?:(?:\s|n\\){1,12}[A-Za-z0-9+/=]{1,80}+(?=\s|n?\\|$))+")


def _issued(plugin: str, detector: str, lead: int = 0) -> Finder:
    """Makes a finder for a format that detect-secrets maintains, starting `lead` characters before the cue.

    Only its patterns are used: its detectors can also send what they find to the issuer, to verify it.
    """

    @cache
    def patterns() -> list[re.Pattern[str]]:
        # Importing it takes 0.2 s and 12 MB, so it waits for something that looks like a token.
        return list(getattr(import_module(f"detect_secrets.plugins.{plugin}"), detector).denylist)

    def find(text: str, cue: int) -> Iterator[Span]:
        start = cue - lead
        if start >= 0 and _TOKEN_START.match(text, start):
            for pattern in patterns():
                if found := pattern.match(text, start, start + _ISSUED_REACH):
                    yield start, (TOKEN_REST.match(text, found.end()) or found).end()

    return find


def _placed(pattern: str) -> Finder:
    """Makes a finder of a pattern that starts at the cue, and whose last group to match is the secret."""
    compiled = re.compile(pattern, re.ASCII)

    def find(text: str, cue: int) -> Iterator[Span]:
        # No pattern reads far unless it matches, and a long match is never dismissed and read again.
        if found := compiled.match(text, cue):
            start, end = found.span(found.lastindex or 0)
            if end - start > _ISSUED_REACH or not is_stand_in(text[start:end]):
                yield start, end

    return find


def _prefixed(*prefixes: str) -> Rule:
    """Makes a rule for a prefix and then a long random run, which a hyphenated name does not have."""
    prefix = "|".join(map(re.escape, prefixes))
    starts_a_word = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
    random = r"(?=[\w-]{0,60}?(?:[A-Za-z0-9]{20}|[A-Z][a-z]?\d|\d[a-z]?[A-Z]))(?=[\w-]{0,80}?[\dA-Z])"
    return prefixes, _placed(rf"{starts_a_word}(?:{prefix}){random}[\w-]{{20,}}+")


def _key_tail(text: str, cue: int) -> Iterator[Span]:
    """Finds the last lines of a private key whose beginning was cut off, as `tail` does."""
    if _KEY_END.match(text, cue):
        lines = _KEY_LINES_BACKWARDS.match(text[max(cue - 8192, 0) : cue][::-1])
        if lines and lines.end() > 40:
            yield cue - lines.end(), cue


def _database_login(text: str, cue: int) -> Iterator[Span]:
    """Finds the password in Go's `user:password@tcp(host)`."""
    start = max(cue - 200, 0)
    if (found := re.search(r"\w:([^\s\"':]{1,150})$", text[start:cue])) and not is_stand_in(found[1]):
        yield start + found.start(1), cue


RULES: list[Rule] = [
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
    _prefixed(
        "dapi", "shpss_", "shpca_", "doo_v1_", "PMAK-", "NRAK-", "key-", "xkeysib-", "sk-or-v1-", "rubygems_"
    ),
    (
        spellings("authorization"),
        _placed(
            r"""(?i)authorization\\?["']?\]?(?: ?[:=]|,) {0,9}\\?["']?"""
            r"(?:(?:basic|bearer|token|bot|api-?key) |(?:[\w-]{2,20} )?(?=[\w.~+/=:-]{0,40}\d))"
            r"([\w.~+/=:-]{6,}+)"
        ),
    ),
    (("Bearer ", "bearer "), _placed(r"[Bb]earer ((?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{12,}+)")),
    (spellings("cookie"), _placed(r"""(?i)cookie["']?[:=] ?["']?([\w.-]{1,80}=[^\n"']{8,}+)""")),
    # A password may hold a slash or an @. What starts with digits and a slash is a port and a path.
    (("://",), _placed(r"""://[^\s:/@"']{0,100}+:(?!\d+[/,]|[$%{]\S{0,30}/)([^\s"']{1,300})@(?=[\w\[$])""")),
    (("://",), _placed(r"://([A-Za-z0-9_-]{20,200}+)(?::[\w-]{0,20})?@|://(\w{8,20}):@")),
    (("@tcp(", "@unix("), _database_login),
    (("jdbc:oracle:",), _placed(r"jdbc:oracle:\w{1,9}:\w{1,40}/([^\s@]{1,100})@")),
    (("sig=", "Signature="), _placed(r"(?<=[?&-])(?:sig|Signature)=([\w%+/=-]{16,}+)")),
    (("/api/webhooks/",), _placed(r"/api/webhooks/\d{1,30}/([\w-]{30,}+)")),
    # A line of `.pgpass`: host, port, database, user and password.
    ((":543", ":6432:", ":*:"), _placed(r""":(?:\d{4}|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:([^\s"']{3,200})""")),
    # A password's hash can be cracked.
    (
        ("$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2"),
        _placed(r"\$\w{1,8}\$([\w./$=,+]{20,}+)"),
    ),
    (
        ("-----BEGIN ",),
        # Up to the next dashes, which start the END line, or to where a cut-off key stops.
        _placed(
            r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"((?=(?:[\W\d]|(?<=\\)[nr]){0,20}[\w+/-]{7})(?:[^-\[]|-(?!----)){16,16384})"
        ),
    ),
    (("-----END ",), _key_tail),
]
