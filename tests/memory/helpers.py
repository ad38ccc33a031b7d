"""Stand-ins for models, and small readers of results."""

from experience_engine.memory import Embeddings, MemoryItem
from tests.support.fake_provider import word_vector

KEY = bytes(range(32))


class Words(Embeddings):
    """Texts that share words are close."""

    dimension = 256

    def embed(self, text):
        return word_vector(text, self.dimension)

    async def aembed(self, text):
        return self.embed(text)


class Scripted:
    """A model that gives its replies in order, and raises those that are exceptions."""

    def __init__(self, *replies):
        self._replies = list(replies)
        self.prompts = []

    async def __call__(self, prompt):
        self.prompts.append(prompt)
        if isinstance(reply := self._replies.pop(0), BaseException):
            raise reply
        return reply

    extract = summarize = __call__


def fact(content, **fields):
    return MemoryItem(content=content, memory_type="fact", **fields)


def day(number):
    return f"2026-01-{number:02}T00:00:00+00:00"


def contents(items):
    return [item.content for item in items]


async def filled(store, *items):
    for item in items:
        await store.add(item)
    return store
