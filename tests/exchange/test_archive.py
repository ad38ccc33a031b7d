import json
import stat
from dataclasses import dataclass

import pytest

from experience_engine.core.errors import ExperienceError
from experience_engine.exchange import archive
from experience_engine.storage.store import scratch_store
from tests.support.rest import serving
from tests.support.story import Story


@dataclass(frozen=True)
class Thing:
    id: str
    project: str
    marks: tuple[str, ...] = ()


def store_of(*things):
    store = scratch_store()
    for thing in things:
        store.record_set("thing", Thing, unite=("marks",)).put(thing)
        store.blob_store("bulk").put_many({thing.id: b"\xff" + thing.id.encode()})
    return store


def text_of(store):
    return "\n".join(archive.dump(store, 0.0))


def test_any_kind_goes_along_and_joins_what_is_there():
    theirs = store_of(Thing("a", "p", ("theirs",)), Thing("b", "p", ("\u2028",)), Thing("c", "closed"))
    ours = store_of(Thing("a", "p", ("ours",)))
    loaded = archive.load(ours, text_of(theirs), lambda project: project != "closed")
    assert (loaded.added, loaded.left_out) == ({"thing": 1, "bulk": 1}, {"closed"})
    assert list(ours.kinds["thing"].record_set) == [
        Thing("a", "p", ("theirs", "ours")),
        Thing("b", "p", ("\u2028",)),
    ]
    assert ours.blob_store("bulk").get_many("abc") == {"a": b"\xffa", "b": b"\xffb"}


def test_one_project_is_exported_with_only_its_own_values():
    store = store_of(Thing("a", "p"), Thing("b", "other"))
    assert archive.dump(store, 0.0, "p") == archive.dump(store_of(Thing("a", "p")), 0.0)
    with pytest.raises(ExperienceError, match="Nothing is stored for 'q'"):
        archive.dump(store, 0.0, "q")


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text[:-5], "Line 3: it is not JSON"),
        (lambda text: text.rpartition("\n")[0], "promises 2 records, and 1 follow"),
        (lambda text: text.replace('"project":"p"', '"project":1'), "Line 2: project"),
        (lambda text: text.replace('"bulk"', '"later"'), "Line 3: this version knows no kind 'later'"),
        (lambda text: text.replace('"version":1', '"version":2'), "Upgrade"),
        (lambda text: f"{text}\n7", "Line 4"),
        (lambda text: "", "neither"),
    ],
)
def test_a_damaged_file_changes_nothing(damage, complaint):
    ours = store_of(Thing("a", "p"))
    before = text_of(ours)
    with pytest.raises(ExperienceError, match=complaint):
        archive.load(ours, damage(text_of(store_of(Thing("b", "p")))), bool)
    assert text_of(ours) == before


def test_from_sqlite_to_postgresql_and_back(env, postgres, tmp_path):
    file, team = (
        tmp_path / "store.jsonl",
        f'database_url = "{postgres.new_database()}"\nteam_projects = ["shop"]',
    )
    with serving(env) as mine:
        principle = mine.learn_a_principle()
        mine.learn(Story("/home/dev/diary").fails("gh pr diff --stat", "unknown flag: --stat"))
        mine.run("export", file)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert "--force" in mine.run("export", file, check=False).stderr
        shared = mine.run("share", principle[:8]).stdout
    # The next daemon closes the work that was in progress, so those records change.
    lines = [line for line in file.read_text().splitlines()[1:] if "/home/dev/diary" not in line]
    wanted = [line for line in lines if json.loads(line)["kind"] not in ("episode", "draft", "work")]
    with serving(env | {"EXP_USER": "team"}, config=team) as ours:
        assert ours.json("import", file)["left_out"] == ["/home/dev/diary"]
    with serving(env | {"EXP_USER": "team", "EXPERIENCE_HOME": str(tmp_path / "b")}, config=team) as theirs:
        exported = theirs.run("export").stdout
    with serving(env | {"EXP_USER": "again"}) as again:
        file.write_text(exported.replace("\n", "\r\n"), "utf-16")  # as PowerShell's `>` saves it
        assert "lesson 4" in again.run("import", file).stdout
        assert again.json("import", file)["added"] == {}
        assert set(again.call("export")) >= set(wanted)
        assert json.loads(shared)["principle"] in again.run("import", "-", input=shared).stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "it is empty"),
        ('{\n"principle": "Mind it.",\n}', "it is not JSON"),
        ('```json\n{"principle": "Mind it."}\n```', "line 1 column 1"),
    ],
)
def test_a_file_that_is_not_json_is_refused_with_the_place(xp, text, complaint):
    done = xp.run("import", "-", input=text, check=False)
    assert done.returncode == 1
    assert complaint in done.stderr
