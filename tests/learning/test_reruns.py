"""Each way of mending a command gives a trigger that catches a variant and spares a near miss."""

import pytest

from tests.support.asking import active, teach, told
from tests.support.story import Story

# The bad call, its error and the fix; then a variant, and a near miss.
RERUNS = {
    "a rejection in unusual words": (
        "packer fmt --deep a", "The switch '--deep' has been removed", "packer fmt a",
        "packer fmt b --deep", "packer fmt b",
    ),
    "a flag for the whole program": (
        "nomad status web", "Error querying job: 403", "nomad -region eu status web",
        "nomad plan api", "nomad -region eu plan api",
    ),
    "a flag that the program asks for": (
        "restic check", "Fatal: you need to specify --repo", "restic check --repo backups",
        "restic check --read-data", "restic check -r backups",
    ),
    "a variable, or a flag for it": (
        "aws s3 ls", "error: no region", "AWS_REGION=eu aws s3 ls", "aws s3 ls docs", "aws s3 ls --region eu",
    ),
    "a folder for a file": (
        "odin run app/main.odin", "error: unknown name", "odin run app",
        "odin run tool/main.odin", "odin run tool",
    ),
    "a flag that has a need of its own": (
        "zig build --fuzz", "error: --fuzz needs PORT", "PORT=1 zig build --fuzz",
        "zig build -v --fuzz", "zig build",
    ),
    "the project's launcher": (
        "mvn verify", "error: too old", "./mvnw verify", "mvn package", "./mvnw package",
    ),
    "quoting": (
        "pulumi state rm db[1]", "error: bad address", "pulumi state rm 'db[1]'",
        "pulumi import queue[2]", "pulumi import 'queue[2]'",
    ),
    "the wrong port": (
        "mongosh --port 27017", "connect 127.0.0.1:27017: Connection refused", "mongosh --port 27020",
        "mongosh shop --port 27017", "mongosh --port 27020",
    ),
    "a script that lacked an argument": (
        "julia -e 'save(\"a\")'", "ERROR: keyword format not assigned", "julia -e 'save(\"a\", format=1)'",
        "julia -e 'save(\"b\")'", "julia -e 'load(\"b\")'",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("bad", "error", "good", "variant", "near_miss"), RERUNS.values(), ids=RERUNS)
def test_a_variant_is_caught_and_a_near_miss_is_not(engine, bad, error, good, variant, near_miss):
    teach(engine, Story().fails(bad, error).runs(good))
    assert told(engine, variant)
    assert not told(engine, good)
    assert not told(engine, near_miss)


def test_a_stray_try_in_a_loop_is_not_blamed(engine):
    story = (
        Story().fails("esptool flash a.bin", "error: two ports").fails("esptool flash a.bin -v", "error: huh")
    )
    teach(engine, story.runs("esptool ports").runs("esptool flash a.bin --port usb0"))
    assert "--port" in told(engine, "esptool flash b.bin")


def test_a_refused_connection_that_passes_teaches_nothing(engine):
    story = Story().fails("mongosh --port 27017", "127.0.0.1:27017: Connection refused")
    teach(engine, story.runs("mongosh --port 27017 --quiet"))
    assert not active(engine)


def test_a_command_that_the_person_forbids_needs_no_redoing(engine):
    story = Story().says("Make it bigger").runs("flyctl scale count 4")
    teach(engine, story.says("CI owns flyctl here: no scale, deploy or restart."))
    assert "CI owns" in told(engine, "flyctl deploy")
    assert not told(engine, "flyctl logs")


def test_a_no_that_is_not_about_the_command_forbids_nothing(engine):
    story = Story().says("Make it bigger").runs("flyctl scale count 4")
    teach(engine, story.says("Good, no errors from flyctl."))
    assert not active(engine)


def test_a_value_that_the_person_corrects_is_caught_where_it_was_given(engine):
    story = Story().says("Open it").runs("glab mr create --target master")
    teach(engine, story.says("Ours go to next, not master.").runs("glab mr update 3 --target next"))
    assert told(engine, "glab mr create --draft --target master")
    assert not told(engine, "glab mr create --target next")


def test_a_flag_that_names_a_folder_is_not_needed_there(engine):
    story = Story().fails("ninja all", "error: loading build.ninja").runs("ninja all -C out")
    teach(engine, story)
    assert told(engine, "ninja all -j4")
    assert not told(engine, "cd out && ninja all")


def test_missing_credentials_are_the_whole_programs_and_a_variable_supplies_them(engine):
    teach(engine, Story().fails("oci os ls", "error: no credentials").runs("oci os ls --profile dev"))
    assert told(engine, "oci compute list")
    assert not told(engine, "OCI_PROFILE=dev oci compute list")


def test_what_one_hosts_sandbox_forbids_is_not_told_to_another(engine):
    teach(engine, Story(host="codex").fails("nc -l 9000", "nc: bind 9000: Operation not permitted"))
    assert "blocked here" in told(engine, "nc -l 9001", host="codex")
    assert not told(engine, "nc -l 9001", host="claude")


def test_a_programs_own_suggestion_for_an_unknown_subcommand_is_passed_on(engine):
    error = 'Error: unknown command "ls" for "kind"\n\nDid you mean this?\n\tget'
    teach(engine, Story().fails("kind ls", error))
    assert "It suggests `get`" in told(engine, "kind ls")


def test_a_sandbox_that_stops_a_test_does_not_forbid_testing(engine):
    teach(engine, Story().fails("go test ./net", "go: listen ./net: operation not permitted"))
    assert not active(engine)


def test_a_finding_that_goes_away_with_a_flag_is_no_fault_of_the_flag(engine):
    teach(engine, Story().fails("vale lint --strict a", "a.py:1:2: too wordy").runs("vale lint a"))
    assert not active(engine)
