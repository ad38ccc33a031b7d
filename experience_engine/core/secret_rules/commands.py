"""Finds secrets by what a command does with them: its options, its operands and its standard input.

A command may stand anywhere: in a script, a message or another command's quotes. So it is cut into words
from its program's name onward, with their positions, which `core.syntax` does only for a whole line.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from experience_engine.core.secret_rules.values import (
    Rule,
    Span,
    is_literal,
    is_stand_in,
    looks_like_password,
)

_REACH = 4000
_MOST_WORDS = 80


@dataclass(frozen=True, slots=True)
class Usage:
    """Where a program takes secrets."""

    options: str = ""
    """Those whose value is one."""
    attached: str = ""
    """Those whose value is one only when no space comes between: `mysql -p shop` names a database."""
    logins: str = ""
    """Those whose value is a name, a separator and a secret."""
    operand: tuple[str, int] | None = None
    """A pattern for a word, and how many operands after that word the secret is. -1 is the last."""
    pairs: bool = False
    """Each operand of the form `name=value` holds one."""
    only_with: str = ""
    """A pattern that the command must hold."""


_USAGES: list[tuple[str, Usage]] = [
    ("mysql mariadb", Usage(attached="-p", operand=("password", 1))),
    ("7z unrar rar", Usage(attached="-p")),
    ("sshpass mongo twine cqlsh useradd usermod xfreerdp rdesktop cypher-shell neo4j", Usage("-p")),
    ("login", Usage("-p")),
    ("sqlcmd bcp isql tsql zip unzip ipmitool mosquitto_", Usage("-P")),
    ("redis-cli valkey-cli", Usage("-a", operand=("AUTH|auth|requirepass", -1))),
    ("ldap", Usage("-w")),
    ("ldappasswd", Usage("-s -a")),
    ("slappasswd", Usage("-s")),
    ("openssl", Usage("-k -K -hmac", logins="-pass -passin -passout -password")),
    ("openssl", Usage(operand=("passwd", -1))),
    ("ssh-keygen", Usage("-N -P")),
    ("security", Usage("-w -p -P", only_with="add-|keychain|import")),
    ("snmp", Usage("-c -A -X")),
    ("curl", Usage(logins="-u -U --user --proxy-user -b --cookie")),
    ("http xh", Usage(logins="-a --auth")),
    ("smbclient rpcclient lftp etcdctl", Usage(logins="-U -u --user")),
    ("skopeo podman buildah", Usage(logins="--creds --src-creds --dest-creds")),
    (
        "secret",
        Usage(
            "-b --body --value --secret-string",
            logins="--from-literal",
            only_with=r"^\w+ (?:set|create|put|update|generic)",
        ),
    ),
    ("secrets vault", Usage(pairs=True, only_with=r"^secrets set|^vault kv (?:put|patch)")),
    ("put-parameter", Usage("--value", only_with="SecureString")),
    ("htpasswd", Usage(operand=(r"-\w*b\w*", -1))),
    ("rabbitmqctl", Usage(operand=("add_user|change_password|authenticate_user", 2))),
    ("wpa_passphrase", Usage(operand=("wpa_passphrase", 2))),
    ("nmcli", Usage(operand=(r"password|\S*\.psk", 1))),
    ("vault", Usage(operand=("login|unseal", 1), only_with=r"login [^\s=-]+(?:\s|$)|unseal")),
    ("ConvertTo-SecureString", Usage(operand=("ConvertTo-SecureString", 1))),
    ("net", Usage(operand=(r"(?i)/user:\S+", 1), only_with="^net use")),
    ("net", Usage(operand=("user", 2), only_with=r"^net user \S+ [^/]")),
    ("poetry composer", Usage(operand=(r"http-basic\.\S+", 2), only_with=r"^\w+ config")),
    ("signtool", Usage("/p")),
    ("rclone", Usage(operand=("obscure", 1))),
    ("bw", Usage(operand=("unlock", 1))),
    ("mc", Usage(operand=("set", 4), only_with="alias set")),
    ("sqlplus expdp impdp", Usage(logins="sqlplus expdp impdp -S -s")),
]

_PROGRAM = re.compile(r"(?<![\w.-])[\w-]{1,30}+(?:\.exe)?(?=[ \t])")
_WORD = re.compile(r"""(?:[ \t]|\\\r?\n)*((?:[^\s"'\\|;&<>`]|\\[^\r\n]|'[^']*+'|"(?:[^"\\]|\\.)*")+)""")
_OPTION = re.compile(r"(--[\w-]+)=|(-[A-Za-z])(?=.)")
_LOGIN = re.compile(r"(?!env:|file:|fd:)[^:%,/=]*[:%,/=](.+)")
_ONLY_NUMBERS = re.compile(r"[\d:.,/-]+(?:tcp|udp)?$")
_HEXADECIMAL_KEY = re.compile(r"""["']?([0-9a-fA-F]{24,128})(?![^\s"';|&])""")
_ACCOUNT_AND_VALUE = re.compile(
    r"""(?<![\w./-])(?:admin|root)(?::|["'], ?["'])([^\s"':]{6,100})(?![^\s"'])"""
)
_TAKES_A_SECRET = re.compile(
    r"(?i)passw|passphrase|token|secret|credential|api.?key|\blogin\b|sudo (?:-\w+ )*-\w*S|kinit|cryptsetup"
    r"|\.key\b|\b(?:pass|op) (?:insert|signin)|stdin"
)
_HANDS_ON = re.compile(r"""(?:[^\n|>;&"']|'[^']{0,4000}+'|"[^"]{0,4000}+"|(?<=\\)\n){1,300}[|>]""")
_RECEIVER = re.compile(r"[ \t]*(?:\\\r?\n[ \t]*)?(?:\|(?!\|)|>>?)(?:[^\n;&]|(?<=[\\|])\n){1,300}")
_ONLY_READS = re.compile(r"\W*(?:grep|rg|jq|sed|awk|wc|head|tail|cut)\b[^|]*$")
_HERE = re.compile(
    r"<<<|<<-? ?\\?['\"]?\w{1,30}['\"]?[^\n]{0,200}\n(?=[^\n]{1,200}\n\s{0,9}\w{1,30}(?:\s|$))"
)


class Word(NamedTuple):
    text: str
    start: int

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)

    def after(self, count: int) -> Word:
        """Drops its first characters, and then the quotes around what is left."""
        text, start = self.text[count:], self.start + count
        if len(text) > 1 and text[0] in "\"'" and text[-1] == text[0]:
            return Word(text[1:-1], start + 1)
        return Word(text, start)


def _words(text: str, start: int) -> tuple[list[Word], int]:
    """Cuts one simple command into words, and says where it ends."""
    words: list[Word] = []
    end = start
    while len(words) < _MOST_WORDS and (found := _WORD.match(text, end, start + _REACH)):
        if len(words) > 2 and _names_again(words[0].text, found):
            break  # the rest is read from that word's own cue
        words.append(Word(found[1], found.start(1)).after(0))
        end = found.end()
    return words, end


def _names_again(program: str, word: re.Match[str]) -> bool:
    return word[1].endswith(program) and bool(_PROGRAM.match(word.string, word.end() - len(program)))


def _option_values(words: list[Word], options: list[str], *, spaced: bool = True) -> Iterator[Word]:
    for word, following in pairwise([*words, Word("-", 0)]):
        attached = _OPTION.match(word.text)
        # The last of a cluster of short options takes the value, as in `curl -su`.
        last = f"-{word.text[-1]}" if re.fullmatch(r"-[A-Za-z]{2,5}", word.text) else ""
        if word.text in options or (spaced and last in options and word.text[:2] not in options):
            if spaced and not following.text.startswith("-"):
                yield following
        elif attached and (attached[1] or attached[2]) in options:
            yield word.after(attached.end())


def _operand(words: list[Word], pattern: str, place: int) -> list[Word]:
    for index, word in enumerate(words):
        if re.fullmatch(pattern, word.text):
            operands = [later for later in words[index + 1 :] if not later.text.startswith("-")]
            return operands[-1:] if place < 0 else operands[place - 1 : place]
    return []


def _given(usage: Usage, text: str, cue: int) -> Iterator[Span]:
    """Finds the secrets among a program's arguments."""
    if not _PROGRAM.match(text, cue):
        return
    words, end = _words(text, cue)
    if not re.search(usage.only_with, text[cue:end]):
        return
    values = [
        *_option_values(words, usage.options.split()),
        *_option_values(words, usage.attached.split(), spaced=False),
        *(_operand(words, *usage.operand) if usage.operand else ()),
    ]
    pairs = [word for word in words if usage.pairs and re.match(r"\w+=", word.text)]
    for login in (*_option_values(words, usage.logins.split()), *pairs):
        if found := _LOGIN.match(login.text):
            values.append(login.after(found.start(1)))
    yield from (value.span for value in values if value.text and is_literal(value.text))


def _after_short_option(text: str, cue: int) -> Iterator[Span]:
    """Finds the value of any program's `-p`, if it has capitals or signs as well as a password's look."""
    if found := _WORD.match(text, cue + len(" -p"), cue + 200):
        value = Word(found[1], found.start(1)).after(0)
        has_user = re.search(r" (?:-[uU]|--user\w*)[ =]", text[max(cue - 200, 0) : cue + 200])
        is_mixed = re.match(r".*[!@#$%^&*]|(?=.*[A-Z])(?=.*[a-z]).*\d", value.text)
        if (has_user or is_mixed) and looks_like_password(value.text) and not _ONLY_NUMBERS.match(value.text):
            yield value.span


def _key_after_short_option(text: str, cue: int) -> Iterator[Span]:
    """Finds a hexadecimal value of any program's `-k` or `-t`, which often stand for key and token."""
    if found := _HEXADECIMAL_KEY.match(text, cue + len(" -k ")):
        yield found.span(1)


def _after_account(text: str, cue: int) -> Iterator[Span]:
    """Finds a password that follows a usual account's name, whatever it is given to: `admin:…`."""
    found = _ACCOUNT_AND_VALUE.match(text, cue)
    if found and looks_like_password(found[1]):
        yield found.span(1)


def _piped(text: str, cue: int) -> Iterator[Span]:
    """Finds what `echo` or `printf` hands to a command or a file that takes a secret."""
    if not _HANDS_ON.match(text, cue):
        return
    words, end = _words(text, cue)
    receiver = _RECEIVER.match(text, end)
    if len(words) < 2 or not receiver or _ONLY_READS.match(receiver[0]):
        return
    value = words[-1]
    if "base64" in receiver[0] or "chpasswd" in receiver[0]:
        if found := re.match(r"[\w.@-]+:(\S+)$", value.text):
            yield value.after(found.start(1)).span
        elif looks_like_password(value.text) and " -d" not in receiver[0]:
            yield value.span
    elif _TAKES_A_SECRET.search(receiver[0].partition("||")[0]) and _may_be_input(
        value.text, piped="|" in receiver[0]
    ):
        yield value.span


def _may_be_input(value: str, *, piped: bool) -> bool:
    """A file that is named after secrets is also given comments, code and `NAME=value` lines."""
    is_one_value = not re.search(r"[;{\n]" if piped else r"\s|^\w+=.", value)
    return len(value) > 3 and is_one_value and not is_stand_in(value)


def _redirected(text: str, cue: int) -> Iterator[Span]:
    """Finds a here-string, or a here-document of one line, that is given to a command that takes a secret."""
    if not (here := _HERE.match(text, cue)):
        return
    command = re.split(r"[;&|]|(?<!\\)\n", text[max(cue - 300, 0) : cue])[-1]
    found = _WORD.match(text, here.end(), here.end() + _REACH)
    if found and _TAKES_A_SECRET.search(command + here[0]) and not _ONLY_READS.match(command):
        value = Word(found[1], found.start(1)).after(0)
        is_whole = here[0] == "<<<" or text[found.end() : found.end() + 1] == "\n"
        if is_whole and _may_be_input(value.text, piped=here[0] == "<<<"):
            yield value.span


_WHOLE_NAMES = frozenset({"http", "xh", "mc", "bw", "net", "rar", "zip", "bcp", "login", "security", "vault"})
"""Other names also stand for the programs that start with them, such as `mysqldump`."""

RULES: list[Rule] = [
    *(
        (tuple(name + " " * (name in _WHOLE_NAMES) for name in names.split()), partial(_given, usage))
        for names, usage in _USAGES
    ),
    ((" -p", " -P"), _after_short_option),
    ((" -k ", " -t "), _key_after_short_option),
    (tuple(name + link for name in ("admin", "root") for link in (":", '",', "',")), _after_account),
    (("echo ", "printf "), _piped),
    (("<<",), _redirected),
]
