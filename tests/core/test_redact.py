import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.core.events import Call, CallKind, Change, Message, Speaker
from experience_engine.core.redact import redact, redact_event
from experience_engine.core.secret_rules import RULES
from tests.support.secrets import SECRETS

ORDINARY = [
    "git checkout 3f2a91c07be54d1a9c0e8b7d6f5a4c3b2a190817",
    "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "id 123e4567-e89b-12d3-a456-426614174000",
    "cat src/auth/token_store.py docs/task-management-and-scheduling-2024.md",
    "token = get_token(request)",
    "token = tokens[0]",
    "connect(user=user, password=password)",
    "password: string;",
    "password = self.settings.db_password",
    "api_key = os.environ['API_KEY']",
    "max_tokens=4096, token_count: 123456789",
    'cache_key = "user_profile_v2"',
    "<li key={item.id}>",
    "export GITHUB_TOKEN=$(gh auth token)",
    'curl -H "Authorization: Bearer $TOKEN" http://localhost:8080/a@b',
    "GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
    "git clone ssh://git@github.com:22/shop/shop.git",
    "mkdir -p build && mysql -u root -p shop",
    "docker login --password-stdin registry.example",
    "--- PASS: TestParse2 (0.00s)",
    "SyntaxError: Unexpected token 'export'",
    "the password is required",
    "PWD=/home/dev/shop",
    "npm_config_registry_with_a_long_name",
    "line one\r\n\tline two: naïve 日本語",
]


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("setting", ["{}", "é then\n{}\n$ next"])
def test_no_part_of_a_secret_survives(kind, setting):
    around, secret = SECRETS[kind]
    cleaned = redact(setting.format(around.format(secret)))
    assert "[REDACTED]" in cleaned
    assert not any(secret[start : start + 7] in cleaned for start in range(len(secret) - 6))
    assert redact(cleaned) == cleaned


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_untouched(text):
    assert redact(text) == text


def test_the_text_around_a_secret_stays():
    assert redact("DB_PASSWORD=hunter2 make test") == "DB_PASSWORD=[REDACTED] make test"


def test_escapes_and_unstorable_characters_go():
    assert redact("\x1b[31mred\x1b[0m\x1b]0;title\x07 a\x00b\ud800\u202e\rc") == "red ab\nc"


def test_a_colour_code_does_not_hide_a_secret():
    secret = SECRETS["github"][1]
    assert redact(f"{secret[:9]}\x1b[1m{secret[9:]}") == "[REDACTED]"


def test_every_text_of_an_event_is_redacted():
    secret = SECRETS["github"][1]
    call = Call(
        "1",
        0,
        CallKind.OTHER,
        "tool",
        command=secret,
        output=secret,
        paths=(secret,),
        changes=(Change(secret, secret, secret),),
        arguments={"query": secret, "password": "swordfish", "limit": "2000"},
    )
    assert secret not in repr(redact_event(call))
    assert redact_event(call).arguments == {"query": "[REDACTED]", "password": "[REDACTED]", "limit": "2000"}
    assert redact_event(Message("2", 0, Speaker.PERSON, secret)).text == "[REDACTED]"


_PIECES = st.sampled_from([cue for cues, _ in RULES for cue in cues] + list("=:\"' \n\r\x1b[") + ["aB3" * 9])


@given(st.lists(_PIECES | st.text(st.characters(), max_size=5)).map("".join))
def test_any_text_comes_out_storable_and_printable(text):
    cleaned = redact(text).encode()
    assert b"\x1b" not in cleaned
    assert b"\0" not in cleaned


@pytest.mark.parametrize(
    "command",
    [
        "echo {} | sudo -S make install",
        "echo '{}' | docker login -u dev --password-stdin",
        "gh secret set API_KEY --body {}",
        "npm config set //r.test/:_authToken {}",
        "curl -s -b 'session={}' localhost",
        "openssl rsa -in a.pem -passin pass:{}",
        "keytool -list -storepass {}",
        "sqlcmd -S db -P {}",
        "mongosh -u dev -p {}",
    ],
)
def test_a_plain_word_is_a_secret_where_a_command_takes_one(command):
    assert redact(command.format("marmalade")) == command.format("[REDACTED]")


def test_an_argument_that_is_named_a_secret_is_one_whatever_it_holds():
    call = Call("1", 0.0, CallKind.OTHER, "login", arguments={"client_secret": "three plain words"})
    assert redact_event(call).arguments == {"client_secret": "[REDACTED]"}
