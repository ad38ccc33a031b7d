import pytest

from experience_engine.memory import (
    SummaryConfig,
    SummaryResult,
    SummaryTemplate,
    check_trigger,
    generate_summary,
)
from tests.memory.helpers import Scripted, contents, fact


@pytest.mark.parametrize(
    ("texts", "reason"),
    [([], ""), (["a"] * 20, ""), (["a"] * 21, "Message"), (["a" * 16000], ""), (["a" * 16001], "Estimated")],
)
def test_a_trigger_fires_strictly_above_a_threshold(texts, reason):
    result = check_trigger([fact(text) for text in texts], SummaryConfig())
    assert (result.triggered, result.message_count) == (bool(reason), len(texts))
    assert result.reason.partition(" ")[0] == reason


@pytest.mark.parametrize(
    ("keep", "summarised", "kept"), [(1, "ab", "c"), (0, "abc", ""), (3, "abc", "abc"), (9, "abc", "abc")]
)
async def test_the_recent_are_kept_and_the_rest_summarised(keep, summarised, kept):
    model = Scripted("short")
    config = SummaryConfig(keep_recent=keep, prompts={"conversation": "{content}"})
    result = await generate_summary([fact(letter) for letter in "abc"], config, model)
    assert model.prompts == ["\n".join(f"[FACT]: {letter}" for letter in summarised)]
    assert (result.summaries, result.original_count) == ({"conversation": "short"}, 3)
    assert contents(result.compressed_items) == list(kept)


async def test_each_template_has_a_prompt_of_its_own():
    model = Scripted("1", "2", "3")
    result = await generate_summary([fact("a")], SummaryConfig(templates=tuple(SummaryTemplate)), model)
    assert result.summaries == {"conversation": "1", "facts": "2", "profiles": "3"}
    assert len({prompt for prompt in model.prompts if "[FACT]: a" in prompt}) == 3


async def test_nothing_to_summarise_asks_no_model():
    assert await generate_summary([], SummaryConfig(), Scripted()) == SummaryResult({}, [], 0)
