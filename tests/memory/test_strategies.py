import json

import pytest

from experience_engine.memory import (
    ACEStrategy,
    Counters,
    MemoryError,
    ReasoningBankStrategy,
    ReasoningEntry,
    ReMeStrategy,
)
from tests.memory.helpers import Scripted, Words, contents, fact


def rated(**ratings):
    ace = ACEStrategy()
    for name, marks in ratings.items():
        for mark in marks:
            ace.record(name, {"+": "helpful", "-": "harmful", "0": "neutral"}[mark])
    return ace, [fact(name, id=name) for name in ratings]


def test_names():
    strategies = (ACEStrategy, ReasoningBankStrategy, ReMeStrategy)
    assert [strategy().name for strategy in strategies] == ["ace", "reasoning_bank", "reme"]


@pytest.mark.parametrize(("counts", "score"), [((), 0.5), ((2,), 1), ((0, 2), 0), ((2, 1, 1), 0.625)])
def test_scores(counts, score):
    assert (Counters(*counts).score(), Counters(*counts).total) == (score, sum(counts))


async def test_ace_drops_what_is_harmful_more_than_half_the_time():
    ace, items = rated(unrated="", half="+-", bad="--+")
    assert contents(await ace.evolve(items)) == ["unrated", "half"]


async def test_ace_curates_at_or_above_the_threshold():
    ace, items = rated(unrated="", exactly="--000", below="--00", tenth="----0")
    assert contents(await ace.curate(items)) == ["unrated", "exactly"]
    assert await ace.curate(items, threshold=0.1) == items


async def test_ace_records_the_models_word_and_takes_anything_else_as_neutral():
    ace, items = rated(a="", b="", c="")
    model = Scripted(" Helpful.\n", "harmful", "not helpful")
    assert await ace.reflect(items, "it {broke}", model=model) == {
        "a": "helpful",
        "b": "harmful",
        "c": "neutral",
    }
    assert "it {broke}" in model.prompts[0]
    assert await ace.reflect(items[:1], "") == {"a": "neutral"}
    assert ace.get_counters("a") == Counters(helpful=1, neutral=1)


def test_ace_refuses_an_unknown_label():
    with pytest.raises(ValueError, match="helpful, harmful, neutral"):
        ACEStrategy().record("1", "total")


def test_ace_saves_each_rating(tmp_path):
    file = tmp_path / "new/counters.json"
    for _ in range(2):
        ACEStrategy(str(file)).record("1", "helpful")
    assert json.loads(file.read_text()) == {"1": {"helpful": 2, "harmful": 0, "neutral": 0}}
    assert list(file.parent.iterdir()) == [file]


def test_ace_reads_an_edited_file_and_keeps_a_link_to_it(tmp_path):
    file, link = tmp_path / "counters.json", tmp_path / "link"
    file.write_bytes(b'\xef\xbb\xbf{\r\n"1": {"harmful": 3}\r\n}\r\n')
    link.symlink_to(file)
    ACEStrategy(link).record("1", "harmful")
    assert ACEStrategy(file).get_counters("1") == Counters(harmful=4)


@pytest.mark.parametrize("text", ["{", "[]", '{"1": {"helpful": "many"}}'])
def test_ace_leaves_a_damaged_file_alone(tmp_path, text):
    file = tmp_path / "counters.json"
    file.write_text(text)
    with pytest.raises(MemoryError, match="Repair it"):
        ACEStrategy(file)
    assert file.read_text() == text


def test_ace_says_when_it_cannot_save(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(MemoryError, match="Cannot save"):
        ACEStrategy(tmp_path / "file/counters.json").record("1", "helpful")


@pytest.mark.parametrize("strategy", [ReasoningBankStrategy, ReMeStrategy])
async def test_of_two_alike_the_longer_stays_and_on_a_tie_the_earlier(strategy):
    items = [fact(text) for text in ("a b c", "X y", "a b c d", "y x", "a q")]
    assert contents(await strategy(similarity_threshold=0.75).evolve(items)) == ["X y", "a b c d", "a q"]
    assert contents(await strategy().evolve(items)) == ["a b c", "X y", "a b c d", "a q"]
    assert await strategy().evolve([]) == []


async def test_the_bank_recalls_best_first_from_the_last_evolve():
    bank = ReasoningBankStrategy()
    assert await bank.recall("anything") == []
    await bank.evolve([fact("retry gone")])
    titled = json.dumps({"title": "Retry", "description": "on timeouts", "content": "back off"})
    await bank.evolve([fact("[1]", id="1"), fact(titled, id="2")])
    assert await bank.recall("retry") == [
        ReasoningEntry("Retry", "on timeouts", "back off", "2"),
        ReasoningEntry("", "", "[1]", "1"),
    ]
    assert len(await bank.recall("retry", top_k=1)) == 1


async def test_the_bank_awaits_embed_once_for_each_text():
    vectors, asked = {"car": [1, 0], "automobile": [9, 1], "tea": [0, 1], "": [0, 0], "drink": [1, 5]}, []

    class Provider:
        async def embed(self, text):
            asked.append(text)
            return vectors[text]

    bank = ReasoningBankStrategy(embeddings=Provider())
    assert contents(await bank.evolve([*map(fact, ["car", "automobile", "tea", ""])])) == [
        "automobile",
        "tea",
        "",
    ]
    assert contents(await bank.recall("drink")) == ["tea", "automobile", ""]
    assert asked == list(vectors)


async def test_the_bank_takes_the_vector_stores_embeddings_too():
    bank = ReasoningBankStrategy(embeddings=Words(), similarity_threshold=1)
    assert contents(await bank.evolve([fact("green tea"), fact("tea, green")])) == ["tea, green"]


async def test_reme_replaces_the_items_with_distinct_patterns():
    pattern = {"content": "pin versions", "pattern_type": "success", "when_to_use": "in CI"}
    model = Scripted(f"```json\n{json.dumps([pattern, pattern, 7, {'content': ' '}])}\n```")
    [item] = await ReMeStrategy().evolve([fact("CI {broke}")], context={"model": model})
    assert (item.memory_type, item.content) == ("pattern", "pin versions")
    assert item.metadata.extra == {"pattern_type": "success", "when_to_use": "in CI"}
    assert "CI {broke}" in model.prompts[0]


@pytest.mark.parametrize("reply", ["", "no idea", "[]", "{}", '[{"content": 1}]'])
async def test_reme_keeps_the_items_after_a_bad_answer(reply):
    items = [fact("kept")]
    assert await ReMeStrategy().evolve(items, context={"model": Scripted(reply)}) == items
