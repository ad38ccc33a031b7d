"""What a release stored, exported or shared opens, whole, in every later one."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from experience_engine.engine import Engine
from experience_engine.exchange import archive
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.asking import told, told_of_edit
from tests.support.isolation import REPOSITORY

STORES = REPOSITORY / "tests" / "fixtures" / "stores"
EXPORT = STORES / "release-1.jsonl"
PROJECT = "/home/dev/orchard"
FAR_AHEAD, LATER_TODAY = '"at":41024448', f'"at":{int(time.time() + 12 * 3600) // 100}'
QUEUE_KINDS = {"job", "spending", "suspect"}
"""Release 1's queue of work for a model. A later version must accept and keep these, used or not."""


@pytest.fixture(autouse=True)
def _nothing_expires(env):
    env["EXPERIENCE_RETENTION_DAYS"] = "100000"


def undue(text):
    """Moves what is dated 2100 to later today. Nothing is due then, yet no clock seems to have run ahead."""
    return text.replace(FAR_AHEAD, LATER_TODAY)


def install(xp, name):
    xp.home.prepare()
    shutil.copy(STORES / name, xp.home.database)
    with closing(sqlite3.connect(xp.home.database)) as database, database:
        for (kind, id), body in stored_rows(STORES / name).items():
            if FAR_AHEAD.encode() in body:
                changed = undue(body.decode()).encode(), kind, id
                database.execute("UPDATE records SET body = ? WHERE kind = ? AND id = ?", changed)


def stored_rows(path):
    with closing(sqlite3.connect(path)) as database:
        return {(kind, id): body for kind, id, body in database.execute("SELECT kind, id, body FROM records")}


def exported_records(text):
    entries = map(json.loads, text.splitlines()[1:])
    return {(entry["kind"], entry["record"]["id"]): entry["record"] for entry in entries if "record" in entry}


def holds(new, old):
    """Whether `new` has all that `old` had. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def assert_whole(xp):
    now = exported_records(xp.run("export").stdout)
    for (kind, id), old in exported_records(undue(EXPORT.read_text())).items():
        if kind in QUEUE_KINDS:
            continue
        new = now[kind, id]
        if kind == "lesson" and new["status"] == "proposed" and not old["stated"]:
            # An upgrade may send a learned lesson to review.
            new = new | {"status": old["status"], "status_since": old["status_since"]}
        if kind == "lesson" and (old["tier"], new["tier"]) == (2, 1):
            # A lesson that has been confirmed often enough is promoted at once.
            new = new | {"tier": 2, "tier_since": old["tier_since"]}
        assert {field: new[field] for field in old if not holds(new[field], old[field])} == {}, old


def assert_triggers_match(xp):
    for case in json.loads((STORES / "release-1-triggers.json").read_text()):
        for call, expected in ((case["fires"], True), (case["quiet"], False)):
            reply = json.dumps(xp.hook("PreToolUse", cwd=PROJECT, **call))
            assert (case["lesson"][:8] in reply) == expected, (case["trigger"], call, reply)


def test_the_fixture_holds_every_kind_of_record_trigger_and_status():
    kinds = "case cursor delivery draft evolution history ledger lesson mistake move seen skill tally vector"
    assert {kind for kind, _ in stored_rows(STORES / "release-1.db")} == {*kinds.split(), *QUEUE_KINDS}
    lessons = [
        record for (kind, _), record in exported_records(EXPORT.read_text()).items() if kind == "lesson"
    ]
    triggers = [lesson["trigger"] for lesson in lessons if lesson["trigger"]]
    assert {trigger["kind"] for trigger in triggers} == {"command", "code", "path", "tool"}
    assert any(lesson["error"] for lesson in lessons)
    assert {lesson["tier"] for lesson in lessons} == {0, 1, 2}
    assert {lesson["status"] for lesson in lessons} == {
        "active",
        "silent",
        "archived",
        "superseded",
        "forgotten",
    }


def test_a_store_of_release_1_opens_whole_and_its_triggers_match(xp):
    install(xp, "release-1.db")
    assert_whole(xp)
    xp.run("stop")
    before, after = stored_rows(STORES / "release-1.db"), stored_rows(xp.home.database)
    assert {key for key in before if after.get(key) is None} == set()
    assert all(after[key] == body for key, body in before.items() if key[0] == "vector")

    xp.run("start")
    assert_triggers_match(xp)
    failure = {"tool_name": "Bash", "tool_input": {"command": "python report.py"}}
    failure["error"] = "Exit code 127\nbash: python: command not found"
    assert "python3" in json.dumps(xp.hook("PostToolUseFailure", cwd="/demo/reports", **failure))


def test_an_export_of_release_1_is_imported_whole_and_its_triggers_match(xp):
    xp.run("import", "-", input=undue(EXPORT.read_text()))
    assert_whole(xp)
    assert_triggers_match(xp)


def test_a_principle_shared_by_release_1_is_imported_and_advises(xp):
    shared = json.loads((STORES / "release-1-principle.json").read_text())
    xp.run("import", STORES / "release-1-principle.json")
    [principle] = xp.json("list", "--tier", "0")
    again = json.loads(xp.run("share", principle["id"]).stdout)
    assert all(holds(again[field], shared[field]) for field in ("principle", "trigger", "fix"))
    edit = {"file_path": str(xp.project / "Program.cs"), "content": "services.AddSingleton<Redis>();"}
    assert "AddScoped" in json.dumps(xp.hook("PreToolUse", tool_name="Write", tool_input=edit))


def test_the_first_store_of_format_1_is_read_and_its_lessons_advise(xp):
    install(xp, "format-1.db")
    with closing(Engine(Store(open_database(xp.home, Settings())), Settings())) as engine:
        now = exported_records("\n".join(archive.dump(engine.store, 0)))
        assert set(stored_rows(STORES / "format-1.db")) <= set(now)
        assert "pnpm add" in told(engine, "npm install left-pad")
        assert "AddScoped" in told_of_edit(engine, "Program.cs", "services.AddSingleton<Redis>();")
