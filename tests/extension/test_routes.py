"""What the extension's token opens, and what is suggested for a draft."""

import time
from contextlib import closing
from dataclasses import replace

import pytest

from experience_engine import steering
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Status
from experience_engine.demo import singletons
from experience_engine.demo.player import play_all
from experience_engine.engine import Engine
from experience_engine.providers import make_embedder
from experience_engine.server.extension.pairings import CODE_SECONDS, Pairings
from experience_engine.server.extension.suggestions import suggest
from experience_engine.settings import Settings
from experience_engine.storage.store import scratch_store
from tests.support.fake_provider import FakeProvider
from tests.support.rest import serving
from tests.support.tasks import REQUESTS, publishing

ORIGIN = "chrome-extension://" + "a" * 32
NOW = time.time()


def test_the_token_opens_only_the_extensions_routes_and_no_page_reaches_them(env):
    site = "https://claude.ai"
    with serving(env | {"HF_HUB_OFFLINE": "1"}, config=f'cors_origins = ["{site}"]\n') as served:
        served.call("remember", text="Never use `npm` here.")
        code = "".join(served.call("invite_browser", folder=str(served.project))["code"].split("-")[1:])
        pairing = {"code": code, "name": "Chromium"}
        assert served.send("POST", "/extension/pair", pairing, token=False, Origin=site).status == 403
        token = served.send("POST", "/extension/pair", pairing, token=False, Origin=ORIGIN).json["token"]
        assert not [path for path, content in served.files().items() if token.encode() in content]

        def advice(token=token, origin=ORIGIN, draft="Is npm fine?"):
            return served.send("POST", "/extension/advice", {"draft": draft}, token, Origin=origin)

        assert advice().json["items"] == [{"kind": "rule", "text": "Never use `npm` here."}]
        assert advice(origin=site).status == 403
        assert (advice(token=False).status, advice(token="guess").status) == (401, 401)
        assert advice(draft="x" * 9000).json == {"error": "draft: String should have at most 8000 characters"}
        for path in ("/control/list", "/control/invite_browser", "/api/extract", "/hook/claude"):
            assert served.send("POST", path, {}, token).status == 401
            assert served.send("POST", path, {}, token, Origin=ORIGIN).status == 403

        for text in ("Never use `npm` here.", "Never use `npm`, but always `yarn`.", "Never use `npm` here."):
            served.send("POST", "/extension/propose", {"text": text}, token, Origin=ORIGIN)
        assert advice().json["items"] == [{"kind": "rule", "text": "Never use `npm` here."}]

        served.home.paused_file.touch()
        assert advice().json["items"] == []
        assert "No browser has the id" in served.run("extension", "--revoke", "nope", check=False).stderr
        served.call("revoke_browser", id="all")
        assert advice().status == 401


def test_a_code_expires_and_a_damaged_file_is_named(tmp_path):
    pairings = Pairings(tmp_path / "browsers.json")
    with pytest.raises(ExperienceError, match="expired"):
        pairings.redeem(pairings.new_code("", NOW), NOW + CODE_SECONDS)
    (tmp_path / "browsers.json").write_text("[{")
    with pytest.raises(ExperienceError, match=r"browsers\.json is damaged"):
        pairings.all()


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("How should I round the totals of invoices?", ["Invoice totals are rounded half to even."]),
        ("git push --force keeps failing", ["Never run `git push --force`."]),
        ("What does git rebase do?", []),
        ("Write a poem about the sea", []),
        ("Should I use yarn?", []),  # another project's
        ("Should I use bower?", []),  # only proposed
    ],
)
def test_only_active_lessons_of_the_project_that_fit_the_draft_are_suggested(engine, draft, expected):
    for text in ("Invoice totals are rounded half to even.", "Never run `git push --force`."):
        steering.remember(engine, text, "/shop", None, NOW)
    steering.remember(engine, "Never use `yarn`.", "/blog", None, NOW)
    waiting = steering.remember(engine, "Never use `bower`.", "/shop", None, NOW)
    engine.lessons.put(replace(waiting, status=Status.PROPOSED))
    assert [suggestion.text for suggestion in suggest(engine, draft, "/shop", NOW)] == expected


def test_a_lesson_about_code_is_found_by_a_name_in_the_edit_that_taught_it(engine):
    play_all(engine, singletons.sessions("/shop", NOW))
    [lesson] = suggest(engine, "Where do I set up my DbContext?", "/shop", NOW)
    assert "AddScoped" in lesson.text


def test_a_skill_is_suggested_with_its_steps(engine):
    for story in map(publishing, REQUESTS):
        engine.observe(story.batch, story.project)
        engine.tick(story.now + DAY)
    [skill] = suggest(engine, "Publish the docs site", story.project.id, NOW)
    assert skill.kind == "skill"
    assert "1. Run `make site`. 2. Run `./ship --target pages`." in skill.text


def test_a_draft_never_goes_to_an_embedding_service(tmp_path):
    with FakeProvider() as service:
        settings = Settings(embed_provider="ollama", ollama_url=service.url)
        with closing(Engine(scratch_store(), settings, make_embedder(settings, tmp_path))) as engine:
            steering.remember(engine, "Never use `npm` here.", "", None, NOW)
            assert suggest(engine, "Install the zebrafish package with npm", "", NOW)
        assert service.requests == []
