"""Two real daemons, each in a home of its own, on one real PostgreSQL."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

from experience_engine.hosts.claude.writing import transcript_of
from tests.support.asking import wrong_tool
from tests.support.isolation import isolated_environment
from tests.support.postgres import Postgres
from tests.support.product import Product, eventually
from tests.support.story import Story

REMOTE = "git.example/acme/shop"


@pytest.fixture(scope="module")
def server():
    with Postgres() as server:
        yield server


@pytest.fixture
def url(server):
    server.start()
    return server.new_database()


@pytest.fixture
def join(url, tmp_path_factory):
    """Gives a new member, with a checkout of the team's repository and a daemon that is not yet started."""
    members = []

    def join(team_projects=("git.example/acme/*",)):
        members.append(xp := Product(isolated_environment(tmp_path_factory.mktemp("member"))))
        for command in ("init", f"remote add origin https://{REMOTE}.git"):
            subprocess.run(["git", *command.split()], cwd=xp.project, env=xp.env, check=True)
        xp.configure(
            f'agents = ["claude"]\ndatabase_url = "{url}"\nteam_projects = {json.dumps(team_projects)}'
        )
        return xp

    yield join
    for xp in members:
        xp.close()


def unknown_flag(program, root):
    return Story(root).fails(f"{program} --soon", "Error: unknown flag: --soon").runs(program)


def start(xp):
    xp.run("start")
    return xp.connection.status()


def trouble(xp):
    return xp.connection.status()["troubles"].get("store", "")


def stored(url, kind=None):
    """The ids and bodies that the server holds, one text for each."""
    with psycopg.connect(url) as connection:
        rows = connection.execute("SELECT kind, id, body FROM experience_default.records").fetchall()
    return [f"{id} {body}" for found, id, body in rows if body and kind in (None, found)]


def test_what_one_learns_the_other_gives_and_what_one_forgets_the_other_drops(join):
    ann, bob = join(), join()
    with ThreadPoolExecutor() as threads:  # both find the database empty
        assert all(it["open"] for it in threads.map(start, (ann, bob)))
    ann.transcript(wrong_tool(root=ann.project))
    assert "pnpm add" in eventually(lambda: bob.before("npm install left-pad"))
    [lesson] = bob.json("list")
    assert lesson["project"] == REMOTE
    bob.run("forget", lesson["id"])
    eventually(lambda: not ann.before("npm install left-pad"))
    assert not ann.home.database.exists()


def test_an_evolution_that_is_due_is_run_by_one_daemon(join, url):
    ann, bob = join(), join()
    start(bob)
    start(ann)
    for xp in (ann, bob):
        xp.transcript(wrong_tool(root=xp.project))
    runs = {eventually(lambda xp=xp: xp.connection.status()["last_evolution"]) for xp in (ann, bob)}
    assert len(runs) == len(stored(url, "evolution")) == 1


def test_outages_under_load_lose_nothing_and_fail_no_hook(join, server, url):
    members, done, taught = (join(), join()), threading.Event(), ([], [])
    members[0].learn(wrong_tool(root=members[0].project))
    start(members[1])

    def work(xp, programs):
        for number in count():
            program = f"{xp.project.parent.name}x{number}"
            xp.transcript(unknown_flag(program, xp.project))
            xp.call("remember", text=f"Keep {program}note", project=REMOTE, command=f"{program}note")
            assert "pnpm add" in xp.before("npm install left-pad")
            programs.append(program)
            if done.wait(0.1):
                return

    def let_them_work():
        marks = [len(it) + 3 for it in taught]
        eventually(lambda: any(it.done() for it in jobs) or all(map(int.__ge__, map(len, taught), marks)))

    with ThreadPoolExecutor() as threads:
        jobs = list(map(threads.submit, (work, work), members, taught))
        try:
            for crash in (False, True):
                let_them_work()
                server.stop(crash=crash)
                eventually(lambda: all(map(trouble, members)))
                let_them_work()
                server.start()
                eventually(lambda: not any(map(trouble, members)))
        finally:
            done.set()
    for job in jobs:
        job.result()

    programs = [*taught[0], *taught[1]]
    eventually(lambda: len(stored(url, "lesson")) == 1 + 2 * len(programs))
    for xp in members:
        eventually(lambda xp=xp: xp.connection.status()["lessons"] == 1 + 2 * len(programs))
        assert xp.before(f"{programs[0]} --soon")
        assert "hooks:" not in xp.home.log_file.read_text()


def test_a_daemon_killed_and_started_during_an_outage_loses_nothing_and_shows_no_password(join, server, url):
    xp = join()
    pid = start(xp)["pid"]
    server.stop()
    xp.run("remember", "Deploy with make ship", "--command", "kubectl apply")
    os.kill(pid, 9)
    eventually(lambda: not xp.connection.pid())

    said = [xp.run(command, check=False) for command in ("start", "status", "doctor", "list")]
    notice = xp.hook("SessionStart")["systemMessage"]
    for text in (notice, *(it.stdout + it.stderr for it in said), xp.home.log_file.read_text()):
        assert "Check the server" in text
        assert urlsplit(url).password not in text
    assert xp.before("kubectl apply -f a.yaml") == ""
    xp.transcript(wrong_tool(root=xp.project))

    server.start()
    eventually(lambda: len(stored(url, "lesson")) == 2)
    assert "make ship" in xp.before("kubectl apply -f a.yaml")
    password = urlsplit(url).password.encode()
    assert [path for path, content in xp.files().items() if password in content] == [xp.home.config_file]


@pytest.mark.parametrize("listed", ["git.example/acme/*", "~/shop"])
def test_only_listed_projects_reach_the_database(join, url, listed):
    xp = join([listed])
    (diary := xp.project.with_name("diary")).mkdir()
    private = unknown_flag("zanzibar", diary)
    xp.learn(private, wrong_tool(root=xp.project))
    xp.run("remember", "Be brief in the shop")
    assert "team_projects" in xp.run("remember", "Visit zanzibar", cwd=diary, check=False).stderr
    xp.before("zanzibar --soon", cwd=str(diary))

    address, token = f"http://127.0.0.1:{xp.connection.status()['port']}", xp.home.token()
    call = {"toolName": "Bash", "toolInput": {"command": "zanzibar --soon"}}
    prose = "zanzibar failed with an error: unknown flag --soon. The fix was to run zanzibar without it."
    with httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as api:
        for text in (transcript_of(unknown_flag("zanzibar2", diary).batch), prose):
            for place in (str(diary), "diary", None):
                answer = api.post("/api/extract", json={"transcript": text, "projectPath": place})
                assert answer.json()["stored"] == 0
        for place in ({"cwd": str(diary)}, {}):
            api.post("/api/intercept", json=call | place).raise_for_status()
            failure = {"toolOutput": {"output": "unknown flag: --soon", "exit_code": 1}}
            api.post("/api/posttool", json=call | place | failure).raise_for_status()
    xp.run("stop")
    assert len(stored(url, "lesson")) == 2
    assert [row for row in stored(url) if "zanzibar" in row or "diary" in row] == []


def test_a_team_shares_a_passphrase(join, url):
    ann, bob = join(), join()
    ann.learn(wrong_tool(root=ann.project))
    start(bob)
    assert "--passphrase" in ann.run("encrypt", check=False).stderr
    ann.run("encrypt", "--passphrase", input="a shared secret")
    assert "experience unlock" in eventually(lambda: trouble(bob))
    bob.run("remember", "Deploy with make ship", "--command", "kubectl apply")
    bob.run("unlock", input="a shared secret")
    assert "make ship" in eventually(lambda: ann.before("kubectl apply -f a.yaml"))
    assert [row for row in stored(url) if "make ship" in row or "pnpm" in row or "acme" in row] == []


def test_a_private_store_moves_to_the_team_and_back(join, xp):
    ann, bob = join(), join()
    team = ann.home.config_file.read_text()
    ann.configure("")
    story = wrong_tool(root=ann.project, at=time.time())  # an old mistake would expire on the way
    ann.learn(story)
    ann.transcript(story).unlink()
    private = ann.run("export").stdout
    ann.run("stop")
    ann.configure(team)
    ann.run("import", "-", input=private)
    xp.run("import", "-", input=bob.run("export").stdout)
    assert "pnpm add" in bob.before("npm install left-pad")
    assert {line for line in private.splitlines() if REMOTE in line} <= set(xp.call("export"))
    assert xp.connection.status()["lessons"] == 1
