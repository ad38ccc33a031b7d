"""Switching from the Node engine's FileStore."""

import json

import pytest

from experience_engine.core.errors import ExperienceError
from experience_engine.exchange import node
from tests.support.story import Story

NOW = 1_800_000_000.0
DAYS = [f"2026-04-0{day}T10:00:00.000Z" for day in (1, 2, 3)]


def uuid(number):
    return f"{number:08x}-0000-4000-8000-000000000000"


def write(folder, name, *entries):
    folder.mkdir(parents=True, exist_ok=True)
    points = [{"id": uuid(n), "vector": [0.1], "payload": {"json": json.dumps(it)}} for n, it in entries]
    (folder / f"experience-{name}.json").write_text(json.dumps(points))


def edge(number, source, kind, target):
    return number, {"source": uuid(source), "type": kind, "target": uuid(target), "createdAt": DAYS[0]}


def test_tiers_and_edges_come_along_and_retrievals_confirm_nothing(xp):
    folder = xp.project.parent / ".experience" / "store" / "default"
    write(folder, "principles", (1, {"principle": "Scope a stateful `DbContext`.", "confidence": 0.92}))
    write(
        folder,
        "behavioral",
        (2, {"trigger": "DI", "solution": "Do not share `HttpClient`.", "hitCount": 10, "confirmedAt": DAYS}),
        (3, {"solution": "Dispose it.", "confirmedAt": DAYS, "signalVersion": 2, "_projectSlug": "shop"}),
    )
    write(
        folder,
        "selfqa",
        (4, {"solution": "An old way.", "createdAt": DAYS[0], "confirmedAt": 7}),
        (5, {"solution": "Commit with --no-verify."}),
        (6, {"hitCount": 1}),
    )
    edges = [(2, "generalizes", 1), (3, "supersedes", 4), (2, "contradicts", 2), (2, "relates-to", 99)]
    write(folder, "edges", *(edge(10 + at, *it) for at, it in enumerate(edges)))
    xp.learn(Story(xp.project).runs("ls"))

    said = xp.run("import", "--from-node").stdout
    assert "1 principle, 2 reflexes, 2 lessons and 2 edges" in said
    assert "entry 3 has no solution" in said
    lessons = [xp.call("show", id=uuid(number)) for number in range(1, 6)]
    assert [(it["tier"], it["status"], len(it["confirmed_at"])) for it in lessons] == [
        (0, "active", 0), (1, "active", 0), (1, "active", 3), (2, "superseded", 0), (2, "silent", 0),
    ]  # fmt: skip
    assert [(it["relation"], it["outgoing"]) for it in lessons[0]["links"]] == [("generalizes", True)]
    assert lessons[2]["project"] == str(xp.project)
    [match] = xp.call("check", folder="/elsewhere", path="a.cs", text="new HttpClient()")["matches"][:1]
    assert match["force"] == "advice"
    assert xp.json("import", "--from-node", folder)["added"] == [0, 0, 0]


def bring_in(engine, folder):
    return node.bring_in(folder, "default", engine.lessons, engine.learner.verifier, lambda name: "", NOW)


def test_an_older_layout_and_a_saved_qdrant_scroll_are_read(engine, tmp_path):
    write(tmp_path / "store", "selfqa", (1, {"solution": "Mind the gap."}))
    path = tmp_path / "store" / "experience-selfqa.json"
    path.write_text(f'{{"result": {{"points": {path.read_text()}}}}}', "utf-8-sig")
    assert bring_in(engine, tmp_path).added == [0, 0, 1]


def test_another_users_store_is_named_and_not_taken(engine, tmp_path):
    write(tmp_path / "store" / "ann", "selfqa", (1, {"solution": "Mind the gap."}))
    with pytest.raises(ExperienceError, match="store/ann"):
        bring_in(engine, tmp_path)


def test_one_broken_file_stops_the_whole_import(engine, tmp_path):
    write(tmp_path, "principles", (1, {"principle": "Mind the gap."}))
    (tmp_path / "experience-selfqa.json").write_text('[{"id": ')
    with pytest.raises(ExperienceError, match=r"selfqa\.json cannot be read"):
        bring_in(engine, tmp_path)
    assert not len(engine.lessons)
