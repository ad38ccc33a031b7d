"""A save is counted only when it is one, and the ledger shows what was wrong and what fixed it."""

from contextlib import closing

import pytest

from experience_engine import steering
from experience_engine.core.events import Outcome
from experience_engine.core.lessons import Verdict
from experience_engine.core.triggers import CodeTrigger, CommandTrigger
from experience_engine.engine import Engine
from experience_engine.environment.home import find_home
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.asking import before, teach
from tests.support.story import ROOT, Story

REFUSED = {"outcome": Outcome.REFUSED}


def refused_install(engine):
    steering.remember(engine, "Pin versions.", ROOT, CommandTrigger("pnpm", ("add",), without=("-E",)), 0.0)
    story = Story().runs("pnpm add zod", **REFUSED)
    assert before(engine, story).refuses
    return story


@pytest.mark.parametrize(
    ("then", "is_save"),
    [
        (lambda story: story.runs("pnpm add -E zod@3"), True),
        (lambda story: story.runs("pnpm add -E react"), False),
        (lambda story: story.runs("pnpm add -E zod | tail", " ELIFECYCLE  Command failed."), False),
        (lambda story: story.runs("pnpm add -E zod").runs("ls").runs("pnpm add zod"), False),
    ],
    ids=["fixed", "another package", "failed behind a pipe", "the bad call ran later"],
)
def test_what_counts_as_a_save(engine, then, is_save):
    teach(engine, then(refused_install(engine)))
    (entry,) = engine.ledger
    assert (entry.verdict is Verdict.SAVE) == is_save
    assert bool(engine.lessons.get(entry.subject).times(Verdict.SAVE)) == is_save


def test_advice_that_was_pending_at_a_restart_still_gets_its_verdict(env):
    def started():
        return closing(Engine(Store(open_database(find_home(env), Settings())), Settings()))

    with started() as engine:
        teach(engine, story := refused_install(engine))
        engine.store.save()
    with started() as engine:
        teach(engine, story.runs("pnpm add -E zod"))
        assert [entry.verdict for entry in engine.ledger] == [Verdict.SAVE]


def test_a_long_edit_is_recorded_by_its_offending_line_and_the_fix(engine):
    steering.remember(engine, "Time out.", ROOT, CodeTrigger(("requests.get",), absent=("timeout",)), 0.0)
    filler = "".join(f"value_{number} = load({number})\n" for number in range(40))
    story = Story().writes("a.py", f"{filler}page = requests.get(url)\n{filler}", **REFUSED)
    before(engine, story)
    teach(engine, story.writes("a.py", f"{filler}page = requests.get(url, timeout=5)\n{filler}"))
    (entry,) = engine.ledger
    assert entry.call == "a.py: page = requests.get(url)"
    assert entry.instead == "a.py: page = requests.get(url, timeout=5)"


def test_a_long_command_is_recorded_where_it_offends(engine):
    trailer = CommandTrigger("git", ("commit",), ("text:Co-Authored-By",))
    steering.remember(engine, "No trailers.", ROOT, trailer, 0.0)
    body = " ".join(f"Change {number} is explained." for number in range(30))
    story = Story().runs(f"git add . && git commit -m '{body}\n\nCo-Authored-By: Bot'", **REFUSED)
    before(engine, story)
    teach(engine, story.runs(f"git add . && git commit -m '{body}'"))
    (entry,) = engine.ledger
    assert entry.call.startswith("git commit …")
    assert entry.call.endswith("Change 29 is explained. Co-Authored-By: Bot'")
    assert entry.instead == entry.call.replace(" Co-Authored-By: Bot", "")
