"""Replay sees only the past."""

from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from experience_engine.core.events import DAY
from experience_engine.hosts.base import Batch
from experience_engine.replay import Replay
from experience_engine.settings import Settings
from tests.support.asking import wrong_tool
from tests.support.story import START, Story

STEPS = [
    lambda story: story.fails("npm install a", "npm error code EUNSUPPORTEDPROTOCOL").runs("pnpm add a"),
    lambda story: story.runs("npm install b"),
    lambda story: story.fails("helm list --wide", "Error: unknown flag: --wide"),
    lambda story: story.reads("Justfile", "File does not exist."),
    lambda story: story.writes("Justfile", "all:"),
    lambda story: story.runs("pip install x").says("Use poetry here").runs("poetry add x"),
]
STARTS = st.one_of(st.integers(0, 60), st.integers(0, 30).map(lambda days: days * DAY))


def replayed(batches):
    run = Replay(Settings())
    with closing(run.engine):
        return list(run.run((it.events[0].at, lambda it=it: [it]) for it in batches if it.events)), run.report


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(STARTS, st.lists(st.sampled_from(STEPS), min_size=1, max_size=4)), min_size=2, max_size=8
    ),
    st.data(),
)
def test_a_prefix_gives_the_same_warnings_as_that_part_of_the_whole(sessions, data):
    batches = []
    for number, (start, steps) in enumerate(sessions):
        story = Story(at=START + start, id=f"session-{number}")
        for step in steps:
            step(story)
        batches.append(story.batch)
    cut = data.draw(st.sampled_from([event.at for batch in batches for event in batch.events]))
    prefix = [Batch(it.session, [event for event in it.events if event.at <= cut]) for it in batches]
    assert replayed(prefix)[0] == [it for it in replayed(batches)[0] if it.at <= cut]


def test_the_report_counts_what_was_caught_and_what_was_wrong():
    stories = [wrong_tool("a"), wrong_tool("b"), Story().runs("npm install c"), Story().runs("npm install d")]
    _, report = replayed([story.batch for story in stories])
    assert (report.sessions, report.caught, report.wrong, report.fixed_before_helped) == (4, 1, 1, 1)


def test_the_command_touches_neither_the_store_nor_the_settings(xp):
    later = wrong_tool("b", at=START + 9 * DAY)
    files = [xp.transcript(later), xp.transcript(wrong_tool("a", at=START))]
    (line,) = xp.run("replay", "--jsonl", *files).stdout.splitlines()
    assert f'"call_id": "{later.events[0].id}"' in line
    assert '"from_earlier_session": true' in line
    assert "Repeats caught  1" in xp.run("replay").stdout
    assert not xp.home.data_folder.exists()
