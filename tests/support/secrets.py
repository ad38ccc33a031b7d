"""Made-up secrets of the common kinds, assembled here so that no scanner finds one in the repository."""

import random
import string

_random = random.Random(7)


def _run(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def _hex(length):
    return _run(length, "0123456789abcdef")


_KEY_BODY = "\n".join(_run(64) for _ in range(4))
_DASHES = "-" * 5

SECRETS = {
    "aws key id": ("{}", "AKIA" + _run(16, string.ascii_uppercase + "234567")),
    "aws secret": ("aws_secret_access_key = {}", _run(20) + "/" + _run(19)),
    "github": ("{}", "ghp_" + _run(36)),
    "github fine-grained": ("{}", "github_pat_" + _run(22) + "_" + _run(59)),
    "gitlab": ("{}", "glpat-" + _run(20)),
    "openai": ("{}", "sk-proj-" + _run(48)),
    "anthropic": ("{}", "sk-ant-api03-" + _run(40) + "-" + _run(50)),
    "google": ("{}", "AIza" + _run(35)),
    "hugging face": ("{}", "hf_" + _run(34, string.ascii_letters)),
    "slack": ("{}", "xoxb-" + "1234567890-9876543210-" + _run(24)),
    "slack webhook": ("{}", "https://hooks.slack.com/services/" + f"T0{_run(7)}/B0{_run(7)}/{_run(24)}"),
    "stripe": ("{}", "sk_live_" + _run(60)),
    "sendgrid": ("{}", f"SG.{_run(22)}.{_run(43)}"),
    "twilio": ("{}", "SK" + _hex(32)),
    "mailchimp": ("{}", _hex(32) + "-us12"),
    "telegram": ("{}", "12345678:AA" + _run(33)),
    "npm": ("{}", "npm_" + _run(36)),
    "pypi": ("{}", "pypi-" + "AgEIcHlwaS5vcmc" + _run(80)),
    "jwt": ("{}", f"eyJ{_run(30)}.eyJ{_run(400)}.{_run(43)}"),
    "azure": ("AccountName=shop;AccountKey={};EndpointSuffix=core", _run(86) + "=="),
    "private key": (
        f"{_DASHES}BEGIN RSA PRIVATE KEY{_DASHES}\n{{}}\n{_DASHES}END RSA PRIVATE KEY",
        _KEY_BODY,
    ),
    "head of a private key": (f"{_DASHES}BEGIN OPENSSH PRIVATE KEY{_DASHES}\n{{}}", _KEY_BODY),
    "tail of a private key": (f"{{}}\n{_DASHES}END PRIVATE KEY{_DASHES}", _KEY_BODY),
    "url password": ("postgres://shop:{}@db.example/shop", "tr0ub@dor"),
    "url token": ("https://{}@git.example/shop.git", _hex(40)),
    "signed url": ("https://files.example/a?sv=1&sig={}&x=1", _run(40)),
    "bearer header": ('curl -H "Authorization: Bearer {}" https://api.example', _run(24)),
    "basic header": ("Authorization: Basic {}", _run(22) + "=="),
    "key header": ("curl -H 'X-Api-Key: {}'", _hex(32)),
    "cookie": ("Cookie: sid={}; theme=dark", _run(26)),
    "variable": ("export DB_PASSWORD={}", "swordfish"),
    "joined variable": ("PGPASSWORD={} psql shop", "opensesame"),
    "key variable": ("MAPS_KEY={}", _hex(32)),
    "json": ('{{"client_secret": "{}"}}', _run(30)),
    "json in a string": ('-d "{{\\"password\\":\\"{}\\"}}"', "wintermute"),
    "yaml": ("  password: {}", "hunter2"),
    "xml": ("<password>{}</password>", "Tr1cky!one"),
    "source": ('const apiKey = "{}";', _run(20)),
    "passphrase": ("passphrase = '{}'", "correct horse battery"),
    "flag": ("deploy --token {} --now", _run(20)),
    "password flag": ("deploy --password={}", "marzipan"),
    "curl user": ("curl -s -u admin:{} https://api.example", "letmein"),
    "mysql": ("mysql -u root -p{} shop", "rootbeer"),
    "registry login": ("docker login -u me -p {} registry.example", "whalesong"),
    "prose": ("the staging password is {} by the way", "Blue42skies"),
}
"""For each kind, the text around the secret and the secret."""
