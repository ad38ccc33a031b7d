import json
from contextlib import nullcontext

import pytest

from experience_engine.providers import make_brain
from experience_engine.settings import Settings
from tests.support.fake_provider import FakeProvider
from tests.support.story import START


@pytest.fixture
def fake():
    with FakeProvider() as server:
        yield server


class Thinker:
    """An engine in this process, with the fake as its brain and a clock that the test moves."""

    def __init__(self, engine, fake):
        self.engine, self.fake, self.now = engine, fake, START + 10**8
        self.configure()

    def configure(self, **settings):
        self.engine.settings = Settings(brain_provider="ollama", ollama_url=self.fake.url, **settings)

    def work(self):
        brain = make_brain(self.engine.settings)
        while self.engine.agenda.work(brain, lambda: nullcontext(self.now), self.now):
            pass

    def answers(self, **fields):
        """Gives this reply to every question until no job is due."""
        self.fake.answer = lambda prompt: json.dumps(fields)
        self.work()

    def job(self, chore):
        (job,) = (it for it in self.engine.agenda.jobs if it.chore == chore)
        return job


@pytest.fixture
def brain(engine, fake):
    return Thinker(engine, fake)
