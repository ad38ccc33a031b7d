"""Models at work in a real daemon."""

import json
import time

from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.asking import wrong_tool
from tests.support.fake_provider import SILENCE, FakeProvider, Status
from tests.support.ollama import MODEL, ollama_url  # noqa: F401
from tests.support.product import eventually
from tests.support.secrets import SECRETS
from tests.support.story import Story

WORDS = "Use `pnpm add` instead of `npm install`, because npm fails here."


def use(xp, url, *more):
    xp.configure("\n".join(('brain_provider = "ollama"', f'ollama_url = "{url}"', *more)))


def brain_of(xp):
    return xp.call("stats")["brain"]


def test_a_lesson_stands_while_the_brain_is_down_and_is_worded_once_it_is_back(xp, fake):
    use(xp, fake.url, "brain_daily_cap = 7")
    fake.answer = lambda prompt: Status(503)
    xp.learn(wrong_tool(root=xp.project))
    assert "HTTP 503" in eventually(lambda: xp.connection.status()["troubles"].get("brain"))
    assert "This worked: `pnpm add zod`" in xp.before("npm install a")

    fake.answer = lambda prompt: json.dumps({"advice": WORDS})
    eventually(lambda: brain_of(xp)["accepted"] and not xp.connection.status()["troubles"])
    assert WORDS in xp.before("npm install a")
    assert f"Calls today {len(fake.prompts)} of at most 7" in " ".join(xp.run("stats").stdout.split())


def test_a_silent_brain_holds_nothing_up_and_its_job_and_count_outlive_the_daemon(xp, fake):
    use(xp, fake.url)
    fake.script(SILENCE)
    fake.answer = lambda prompt: json.dumps({"correction": True, "match": "npm install", "without": ""})
    xp.learn(Story(xp.project).runs("npm install a").says("That makes a second lockfile.").runs("pnpm add a"))
    eventually(lambda: fake.prompts)
    xp.run("remember", "Never run `git stash`.")
    assert xp.before("git stash")
    xp.run("stop")
    assert xp.home.log_file.read_text() == ""

    xp.run("start")
    eventually(lambda: brain_of(xp)["accepted"] and len(fake.prompts) == brain_of(xp)["calls_today"])
    assert "pnpm add" in xp.before("npm install b")


def test_planted_secrets_reach_no_provider(xp, fake):
    use(xp, fake.url, 'embed_provider = "ollama"', "brain_daily_cap = 1000")
    stories = []
    for number, (template, secret) in enumerate(SECRETS.values()):
        text = template.format(secret)
        stories += [
            Story(xp.project)
            .says(f"Deploy the shop with {text}")
            .fails(f"ship{number} --soon\n{text}", f"Error: unknown flag: --soon {text}")
            .runs(f"ship{number}\n{text}", text)
            .edits("a.py", "", text)
            .replies(f"Done with {text}")
            .says("Thanks. Next, write the release notes"),
            Story(xp.project)
            .runs(f"yarn add p{number}\n{text}")
            .says(f"That makes a second lockfile. {text}")
            .runs(f"bun add p{number}\n{text}"),
        ]
    xp.learn(*stories)
    xp.run("search", "deploy the shop")
    eventually(lambda: fake.prompts and not brain_of(xp)["waiting"])
    for question in ("Reword this advice", "the user spoke", "a similar task"):
        assert any(question in it for it in fake.prompts), question
    assert "[REDACTED]" in "".join(fake.prompts)
    assert "[REDACTED]" in "".join(fake.embedded)
    assert max(map(len, fake.prompts)) < 7000
    sent = "\n".join((*fake.prompts, *fake.embedded))
    for kind, (_, secret) in SECRETS.items():
        assert secret.splitlines()[0] not in sent, kind


def test_a_tiny_real_model_answers_and_the_lesson_still_gives_the_fix(xp, ollama_url):  # noqa: F811
    use(xp, ollama_url, f'brain_model = "{MODEL}"')
    xp.learn(wrong_tool(root=xp.project))
    eventually(lambda: brain_of(xp)["calls_today"])
    # So small a model may ramble for longer than the daemon's other work takes, but not for ever.
    while brain_of(xp)["waiting"]:
        assert "brain" not in xp.connection.status()["troubles"]
        time.sleep(0.5)
    assert "pnpm add" in xp.before("npm install a")
    assert xp.before("pnpm add a") == ""


def test_changing_the_embedder_embeds_everything_again_unasked_even_after_a_failure(xp):
    def stored():
        store = Store(open_database(xp.home, Settings()))
        try:
            return [key.split(":")[1] for key in store.blob_store("vector").ids()]
        finally:
            store.close()

    def choose(server, model):
        xp.configure(f'embed_provider = "ollama"\nembed_model = "{model}"\nollama_url = "{server.url}"')

    with FakeProvider() as first, FakeProvider() as second:
        choose(first, "old")
        xp.learn(wrong_tool(root=xp.project))
        xp.run("remember", "Keep changes small.")
        xp.run("search", "pnpm")
        xp.run("stop")
        assert stored() == ["old", "old"]

        choose(second, "new")
        second.script(Status(503))
        xp.run("start")
        eventually(lambda: stored() == ["new", "new"])
        second.requests.clear()
        assert "pnpm add" in xp.run("search", "pnpm").stdout
        assert set(second.embedded) == {"pnpm"}
