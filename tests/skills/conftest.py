import pytest

from experience_engine.core.events import DAY
from experience_engine.core.moments import Ask, Moment
from tests.support.fake_provider import FakeProvider
from tests.support.story import Story


@pytest.fixture
def words_only():
    """Settings under which the embedder never gives a vector."""
    with FakeProvider() as fake:
        fake.vector = lambda text: []
        yield f'embed_provider = "ollama"\nollama_url = "{fake.url}"'


@pytest.fixture
def tell(engine):
    """Has the engine learn from sessions that are over, and returns all its cases, oldest first."""

    def tell(*stories):
        for story in stories:
            engine.observe(story.batch, story.project)
            engine.tick(story.now + DAY)
        return sorted(engine.cases, key=lambda it: it.at)

    return tell


@pytest.fixture
def offered(engine):
    """What a prompt draws, by default in a new session."""

    def offered(prompt, story=None):
        story = story or Story()
        given = engine.advise(Ask(Moment.PROMPT, story.session, prompt=prompt), story.project, story.now)
        return "\n".join(it.text for it in given)

    return offered
