import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.memory import HumanMemory, LongTermMemory, MemUpdateChecker, MergeResult
from experience_engine.memory.blocking import blocking
from tests.memory.helpers import Scripted, contents, fact, filled


async def verdict(reply):
    return await MemUpdateChecker(checker=Scripted(reply)).check(fact("new"), [fact("old")])


async def test_without_a_model_equal_content_of_one_type_is_skipped():
    store = await filled(LongTermMemory(), fact("a"), fact("a"), HumanMemory(content="a"), fact("A"))
    assert len(store) == 3


async def test_with_nothing_to_compare_no_model_is_asked():
    model = Scripted()
    assert await MemUpdateChecker(checker=model).check(fact("new"), []) == MergeResult("add")
    assert model.prompts == []


async def test_the_model_sees_the_first_top_k_with_their_ids():
    model, existing = Scripted("{}"), [fact(f"old {{{n}}}") for n in range(4)]
    await MemUpdateChecker(checker=model, top_k=2).check(fact("the new one"), existing)
    [prompt] = model.prompts
    assert [old.id in prompt and old.content in prompt for old in existing] == [True, True, False, False]
    assert "the new one" in prompt


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "\r\n```\r\n{}\r\n```\r\n"])
async def test_a_reply_may_be_fenced(form):
    reply = '{"decision": "MERGE", "merged_content": "both", "delete_ids": ["x"]}'
    assert await verdict(form.format(reply)) == MergeResult("merge", "both", ["x"])


@pytest.mark.parametrize(
    "reply",
    ["", "skip", "[]", '{"decision": "burn"}', '{"decision": "merge", "delete_ids": ["x"]}', "[" * 100_000],
    ids=["empty", "prose", "list", "unknown", "merge without text", "deep"],
)
async def test_an_unclear_reply_adds(reply):
    assert await verdict(reply) == MergeResult("add")


JSON = st.recursive(st.none() | st.integers() | st.text("a {`", max_size=5), st.lists, max_leaves=3)


@given(st.sampled_from(["add", "skip", "merge", "delete"]) | JSON, JSON, JSON)
def test_any_json_gives_a_well_typed_verdict(decision, text, ids):
    result = blocking(verdict(json.dumps({"decision": decision, "merged_content": text, "delete_ids": ids})))
    assert result.decision in (decision, "add")
    assert isinstance(result.merged_content, str | None)
    assert all(isinstance(id, str) for id in result.delete_ids)


@pytest.mark.parametrize(
    ("decision", "kept"),
    [("add", ["new", "old"]), ("skip", ["old"]), ("merge", ["both"]), ("delete", ["new"])],
)
async def test_long_term_memory_follows_the_model(decision, kept):
    reply = json.dumps({"decision": decision, "merged_content": "both", "delete_ids": ["1", "unknown"]})
    store, new = LongTermMemory(update_checker=MemUpdateChecker(checker=Scripted(reply))), fact("new")
    await filled(store, fact("old", id="1"), new)
    assert sorted(contents(await store.search())) == kept
    assert new.content == "new"


def test_a_rule_decides_for_other_records():
    checker = MemUpdateChecker(rule=lambda new, old: MergeResult("skip") if new % old == 0 else None)
    assert [checker.decide(number, [2, 3]).decision for number in (9, 7)] == ["skip", "add"]
