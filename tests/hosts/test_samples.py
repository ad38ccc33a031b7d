"""What the real CLIs wrote, in every format, gives the same events."""

from pathlib import Path

import pytest

from experience_engine.core.events import MARKER, CallKind, Outcome, Speaker
from experience_engine.hosts import HOSTS, linked_folders, open_transcript, started_at, transcripts_under
from experience_engine.hosts.readers import zstd
from tests.hosts.support import (
    FIXTURES,
    calls_in,
    commands_in,
    copy_of,
    events_of,
    prompts_in,
    read_all,
    said_by,
)

WORKED, FAILED = Outcome.WORKED, Outcome.FAILED
SAMPLES = sorted(str(path.relative_to(FIXTURES)) for path in FIXTURES.glob("*/*") if path.is_dir())
SCENARIOS = [name for name in SAMPLES if ("/scenario" in name or "/old" in name) and "argv" not in name]
EVERY_HOST = ("claude", "codex", "gemini", "opencode")


@pytest.mark.parametrize("sample", SAMPLES)
def test_nothing_is_skipped_and_every_event_has_its_time_and_folder(sample, tmp_path):
    paths = copy_of(sample, tmp_path)
    assert paths
    for path in paths:
        reader = open_transcript(path)
        batches = list(reader.read())
        assert (reader.host, reader.skipped) == (sample.partition("/")[0], 0)
        assert {batch.session.folder for batch in batches} == {"/home/dev/shop"}
        assert all(0 <= event.at - started_at(path) < 600 for batch in batches for event in batch.events)
        assert events_of(reader) == []


@pytest.mark.parametrize("sample", SCENARIOS)
def test_the_scenario_reads_alike_in_every_format(sample, tmp_path):
    history = read_all(copy_of(sample, tmp_path))
    calls = calls_in(history)

    assert [(call.command, call.exit_code) for call in calls if call.outcome is not WORKED] == [
        ("git log --one-line", 128),
        *[("cat settings.yaml", 1)] * 3,
        ("python3 -m unittest -q test_cart", 1),
    ]
    assert len(calls) == 14
    assert calls[0].output == "fatal: unrecognized argument: --one-line"
    fix, undone, notes = (call for call in calls if call.changes)
    assert [fix.kind, undone.kind, notes.kind] == [CallKind.EDIT, CallKind.EDIT, CallKind.WRITE]
    (change,) = fix.changes
    assert change.path == "/home/dev/shop/cart.py"
    assert change.old.replace("sum(prices) + 1", "sum(prices)") == change.new != change.old
    assert notes.changes[0].new.strip() == "Run the tests with unittest."
    assert [text[:13] for text in prompts_in(history)] == ["Fix the faili", "No, don't put"]
    assert said_by(Speaker.PERSON, history)[-1].text.startswith("No, don't put")
    assert len({session.key for session, _ in history}) == 1


def test_a_command_given_as_arguments_is_the_script_that_the_shell_ran(tmp_path):
    history = read_all(copy_of("codex/old-0.63.0-argv-shell", tmp_path))
    assert commands_in(history) == [("git log --one-line", FAILED), ("git log --oneline", WORKED)]


@pytest.mark.parametrize("host", EVERY_HOST)
def test_our_own_text_never_comes_back_and_our_refusal_is_no_failure(host, tmp_path):
    paths = copy_of(f"{host}/injected", tmp_path)
    history = read_all(paths)

    assert MARKER.encode() in paths[0].read_bytes()
    assert MARKER not in repr(history)
    assert "hook_context" not in repr(history)
    assert ("touch probe-deny", Outcome.REFUSED) in commands_in(history)
    failed = [command for command, outcome in commands_in(history) if outcome is FAILED]
    assert failed == ["ls probe-postfail", "ls probe-ctxfail"]
    assert prompts_in(history) == ["Run the probes."]


@pytest.mark.parametrize("host", EVERY_HOST[:3])
def test_rejections_and_interruptions_are_told_apart_and_compaction_adds_nothing(host, tmp_path):
    history = read_all(copy_of(f"{host}/interactive", tmp_path))

    outcomes = [call.outcome for call in calls_in(history)]
    assert outcomes == [WORKED, Outcome.REFUSED, Outcome.DECLINED, Outcome.DECLINED]
    assert [(message.text, message.interrupts) for message in said_by(Speaker.PERSON, history)] == [
        ("Try the allowed one", False),
        ("Try the denied one", False),
        ("Remove the config", False),
        ("Run the slow job", True),
        ("No, stop. Never run that job.", True),
        ("Carry on", False),
    ]
    replies = [message.text for message in said_by(Speaker.AGENT, history)]
    assert replies == [f"Finished {number}." for number in ("one", "two", "five", "six")]


@pytest.mark.parametrize("host", EVERY_HOST)
def test_an_edit_that_did_not_match_is_the_only_host_guard(host, tmp_path):
    calls = calls_in(read_all(copy_of(f"{host}/edges", tmp_path)))
    assert [(call.kind, call.outcome) for call in calls if call.host_guard] == [(CallKind.EDIT, FAILED)]
    assert {call.command: call.exit_code for call in calls}.items() >= {"false": 1, "echo one": 0}.items()


@pytest.mark.parametrize("host", EVERY_HOST)
def test_a_subagent_belongs_to_its_parent_and_its_task_is_not_a_persons(host, tmp_path):
    paths = copy_of(f"{host}/edges", tmp_path)
    sessions = {batch.session for path in paths for batch in open_transcript(path).read()}
    history = read_all(paths)

    (child,) = (session for session in sessions if session.agent)
    assert child.key in {session.key for session in sessions if not session.agent}
    assert commands_in(pair for pair in history if pair[0] == child) == [("cat missing-in-child.txt", FAILED)]
    assert not any("CHILD" in message.text for message in said_by(Speaker.PERSON, history))


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_fork_repeats_nothing_under_a_new_id(host, tmp_path):
    history = read_all(copy_of(f"{host}/edges", tmp_path))
    assert prompts_in(history) == ["Try the edge cases", "Continue in a fork"]
    assert commands_in(history).count(("false", FAILED)) == 1


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_command_keeps_the_folder_that_it_was_given(host, tmp_path):
    calls = calls_in(read_all(copy_of(f"{host}/edges", tmp_path)))
    assert [call.cwd for call in calls if call.command == "pwd"] == ["/home/dev/shop/sub"]


def test_migrating_a_rollout_keeps_every_id(tmp_path):
    old, new = (
        read_all(copy_of(f"codex/old-0.125.0{end}", tmp_path / f"a{end}")) for end in ("", "-migrated")
    )
    assert [event.id for _, event in old] == [event.id for _, event in new]


def test_a_compressed_rollout_is_read_unless_the_plain_one_is_there(tmp_path):
    (plain,) = copy_of("codex/scenario", tmp_path)
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(zstd.compress(plain.read_bytes()))
    expected = read_all([plain])
    assert list(transcripts_under(tmp_path)) == [plain]

    plain.unlink()
    assert read_all(transcripts_under(tmp_path)) == expected


def test_linked_folders_are_read_once_and_a_link_upwards_is_not_followed(tmp_path):
    (path,) = copy_of("claude/scenario", tmp_path / "disk")
    copy_of("codex/scenario", tmp_path / "unrelated")
    (history := tmp_path / "history").mkdir()
    links = {"shop": path.parent, "twin": path.parent, "up": tmp_path, "loop": history / "loop"}
    for name, target in links.items():
        (history / name).symlink_to(target)
    (path.parent / "back").symlink_to(history)

    assert list(transcripts_under(history)) == [path]
    assert linked_folders(history) == [path.parent]


def test_geminis_history_from_its_macos_sandbox_is_found(env):
    (path,) = copy_of("gemini/scenario", Path(env["HOME"], ".cache", ".gemini"))
    folders = HOSTS["gemini"].transcript_folders(env)
    assert [found for folder in folders for found in transcripts_under(folder)] == [path]
