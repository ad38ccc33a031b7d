import pytest

from experience_engine.memory import MemoryError, MemoryEvolutionPipeline, MemoryEvolutionStrategy
from experience_engine.memory.blocking import blocking
from experience_engine.memory.strategy import Step, load_strategy
from tests.memory.helpers import contents, fact


class Suffix(MemoryEvolutionStrategy):
    def __init__(self, name):
        self.name = name

    async def evolve(self, items, *, context=None):
        mark = self.name + (context or {}).get("mark", "")
        return [item.model_copy(update={"content": item.content + mark}) for item in items]


class Greedy(MemoryEvolutionStrategy):
    async def evolve(self, items, *, context=None):
        items.clear()
        return [fact("own")]


A, B, C = map(Suffix, "abc")


async def test_a_sequence_feeds_each_output_on_with_the_context():
    assert contents(await (A >> B).evolve([fact("")], context={"mark": "!"})) == ["a!b!"]


async def test_branches_get_the_same_input_and_the_later_copy_wins():
    items = [fact("")]
    assert contents(await (Greedy() | A | B).evolve(items)) == ["own", "b"]
    assert len(items) == 1


def test_chains_of_one_mode_flatten():
    for pipeline, mode in [
        (A >> (B >> C), "sequential"),
        (A >> B >> C, "sequential"),
        (A | B | C, "parallel"),
    ]:
        assert isinstance(pipeline, MemoryEvolutionPipeline)
        assert (pipeline.strategies, pipeline.mode) == ([A, B, C], mode)


async def test_modes_nest():
    pipeline = (A | B) >> C
    assert (pipeline.name, len(pipeline.strategies)) == ("((a | b) >> c)", 2)
    assert contents(await pipeline.evolve([fact("")])) == ["bc"]


def test_misuse_is_named():
    with pytest.raises(TypeError, match="not int"):
        A >> 1
    with pytest.raises(ValueError, match="sideways"):
        MemoryEvolutionPipeline([A], "sideways")
    with pytest.raises(TypeError, match="abstract"):
        MemoryEvolutionStrategy()


def test_functions_are_steps_and_run_without_a_loop():
    pipeline = Step(abs) >> Step(str)
    assert (pipeline.name, blocking(pipeline.evolve(-1))) == ("(abs >> str)", "1")


def test_a_strategy_is_loaded_from_an_instance_or_a_class():
    assert load_strategy("tests.memory.test_pipeline:A").name == "a"
    assert load_strategy("experience_engine.memory:ReMeStrategy").name == "reme"


@pytest.mark.parametrize("reference", ["", "no_such_package:x", "math:nothing", "math:pi", "builtins:dict"])
def test_a_reference_to_no_strategy_is_a_clear_error(reference):
    with pytest.raises(MemoryError, match=r"package\.module:name|is not a strategy"):
        load_strategy(reference)
