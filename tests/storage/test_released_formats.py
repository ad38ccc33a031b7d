"""What a release stored opens, whole, in every later one."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from experience_engine.engine import Engine
from experience_engine.home import find_home
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.asking import told, told_of_edit
from tests.support.isolation import REPOSITORY


@pytest.mark.parametrize(
    "saved", sorted(REPOSITORY.glob("tests/fixtures/stores/*.db")), ids=lambda it: it.stem
)
def test_every_record_is_read_and_its_lessons_speak(env, saved):
    home = find_home(env)
    home.prepare()
    shutil.copy(saved, home.database)
    with closing(sqlite3.connect(home.database)) as database:
        counts = dict(database.execute("SELECT kind, count(*) FROM records GROUP BY kind"))
    with closing(Engine(Store(open_database(home, Settings())), Settings())) as engine:
        assert {kind: len(engine.store.kinds[kind].record_set) for kind in counts} == counts
        assert "pnpm add" in told(engine, "npm install left-pad")
        assert "AddScoped" in told_of_edit(engine, "Program.cs", "services.AddSingleton<Redis>();")
