"""Mistakes in commands and paths: each kind is caught with other arguments, and junk is kept out."""

import pytest

from experience_engine.core.events import CallKind, Outcome
from experience_engine.core.lessons import Detector
from tests.support.asking import active, before, teach, told, wrong_tool
from tests.support.story import Story

# The bad call, its error, the fix; then a variant, what the advice must say, and a call that draws nothing.
KINDS = {
    "unknown flag": (
        "helm list --wide", "Error: unknown flag: --wide", "helm list",
        "cd ops && helm list -n prod --wide | head", "--wide", "echo 'helm list --wide'",
    ),
    "unknown subcommand": (
        "pulumi apply", 'error: unknown command "apply" for "pulumi"', "pulumi up",
        "pulumi apply --stack dev", "pulumi apply", "pulumi preview",
    ),
    "unknown field": (
        "gh run view 4 --json outcome", 'Unknown JSON field: "outcome"', "gh run view 4 --json conclusion",
        "gh run view 9 --json name,outcome", "conclusion", "gh run view 9 --json name",
    ),
    "unknown script": (
        "yarn run check", 'error Command "check" not found.', None,
        "yarn run check --fix", "no `yarn run check`", "yarn run build",
    ),
    "not installed": (
        "python tools/gen.py", "bash: python: command not found", "python3 tools/gen.py",
        "python -c 'print(1)'", "python3", "python3 tools/other.py",
    ),
    "needs a wrapper": (
        "rake db:seed", "Gem::LoadError: You have already activated rake 13", "bundle exec rake db:seed",
        "rake assets:clean", "bundle exec", "bundle exec rake assets:clean",
    ),
    "needs a variable": (
        "diesel migration run", "error: DATABASE_URL must be set", "DATABASE_URL=dev.db diesel migration run",
        "diesel migration run --locked-schema", "DATABASE_URL", "DATABASE_URL=x diesel migration run",
    ),
    "needs another folder": (
        "cargo build", "error: could not find `Cargo.toml` here", "cd native && cargo build",
        "cargo build --release", "cd native", "cd native && cargo build --release",
    ),
    "the shell's globbing": (
        "grep -r x --include=*.rb .", "zsh: no matches found: --include=*.rb", None,
        "grep -rn y --include=*.js src", "quotes", "grep -rn y --include='*.js' src",
    ),
    "ignored by git": (
        "git add out/a.js", "The following paths are ignored by one of your .gitignore files:\nout", None,
        "git add README.md out/b.js", "ignores", "git add outline.md",
    ),
    "forbidden by a hook": (
        "terraform destroy", "Blocked by policy hook: destroy is not allowed", None,
        "terraform destroy -target x", "Do not work around", "terraform plan",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_a_variant_is_caught_and_a_lookalike_is_not(engine, kind):
    bad, error, good, variant, advice, innocent = KINDS[kind]
    story = Story().fails(bad, error)
    teach(engine, story.runs(good) if good else story)
    assert advice in told(engine, variant)
    assert told(engine, innocent) == ""


def test_a_failure_behind_a_pipe_is_learned(engine):
    teach(engine, Story().runs("helm list --wide 2>&1 | tail -3", "Error: unknown flag: --wide"))
    assert "--wide" in told(engine, "helm list --wide -A")


def test_a_log_that_is_only_being_read_is_not_a_failure(engine):
    teach(engine, Story().runs("cat ci.log | tail -3", "Error: unknown flag: --wide"))
    assert not list(engine.lessons)


def test_only_the_part_of_a_compound_line_that_the_error_names_is_blamed(engine):
    teach(engine, Story().fails("make docs && helm list --wide", "Error: unknown flag: --wide"))
    assert told(engine, "helm list --wide")
    assert told(engine, "make docs") == ""


def test_an_unknown_skill_is_caught(engine):
    def using(skill, **fields):
        return Story().calls("Skill", arguments={"skill": skill}, **fields)

    teach(engine, using("ship", outcome=Outcome.FAILED, output="Unknown skill: ship"))
    assert "no skill `ship`" in before(engine, using("ship")).context
    assert not before(engine, using("review")).context


def test_a_guessed_path_is_caught_in_reads_searches_and_commands(engine):
    teach(engine, Story().reads("conf/app.yml", "File does not exist.").reads("conf/app.yaml"))
    search = Story().calls("Grep", CallKind.SEARCH, paths=("conf/app.yml",))
    assert "Use `conf/app.yaml`" in before(engine, search).context
    assert told(engine, "head -3 ./conf/app.yml")
    assert told(engine, "cat conf/app.yaml") == ""


def test_a_lesson_about_a_missing_path_is_silent_once_the_path_exists(engine, tmp_path):
    teach(engine, Story(tmp_path).reads("tox.ini", "File does not exist."))
    assert told(engine, "cat tox.ini", root=tmp_path)
    (tmp_path / "tox.ini").touch()
    assert told(engine, "cat tox.ini", root=tmp_path) == ""


def test_a_one_off_guess_speaks_only_once_it_has_been_made_again(engine):
    teach(engine, Story().reads("src/cart.py"), Story().reads("src/helpers.py", "File does not exist."))
    assert not active(engine)
    teach(engine, Story().reads("src/helpers.py", "File does not exist."))
    assert "`src` has `cart.py`" in told(engine, "cat src/helpers.py")


def test_a_file_that_is_too_large_is_caught_unless_a_range_is_read(engine):
    teach(engine, Story().reads("logs/run-20260101.txt", "File content (9MB) exceeds maximum allowed size"))
    assert "too large" in before(engine, Story().reads("logs/run-20260207.txt")).context
    assert not before(engine, Story().reads("logs/run-20260207.txt", limit="50")).context


def test_a_failure_that_was_retried_again_and_again_is_a_retry_loop(engine):
    story = Story()
    for _ in range(3):
        story.fails("tofu plan", "Error: No value for required variable; use -var-file")
    teach(engine, story.runs("tofu plan -var-file=dev.tfvars"))
    assert [lesson.detector for lesson in active(engine)] == [Detector.RETRY_LOOP]


JUNK = {
    "a plain retry": lambda: Story().fails("git fetch", "fatal: early EOF").runs("git fetch"),
    "a network fault": lambda: Story().fails("pip install x", "Connection reset").runs("pip install -U x"),
    "a search that finds nothing": lambda: Story().fails("grep -r foo src").runs("grep -ri foo src"),
    "a red test": lambda: Story().fails("pytest", "FAILED test_a.py::test_x").runs("pytest -k other"),
    "an unrelated next command": lambda: Story().fails("make deploy", "Error: no creds").runs("git stash"),
    "a cure in between": lambda: (
        Story().fails("node app.js", "Error: no module x").runs("npm ci").runs("node app.js --port 1")
    ),
    "the host's own guard": lambda: (
        Story().edits("a.py", "x", "y", outcome=Outcome.FAILED, host_guard=True).edits("a.py", "x", "y")
    ),
    "bad input given on purpose": lambda: Story().fails("cargo run --nope", "error: unknown flag: --nope"),
}


@pytest.mark.parametrize("kind", JUNK)
def test_junk_teaches_nothing(engine, kind):
    teach(engine, JUNK[kind]())
    assert not active(engine)


def test_a_trigger_that_would_have_fired_on_good_calls_stays_silent(engine):
    teach(engine, Story().runs("npm install left-pad"), wrong_tool())
    assert len(engine.lessons) == 1
    assert told(engine, "npm install react") == ""


def test_the_same_mistake_twice_is_one_lesson_and_a_second_reading_adds_nothing(engine):
    stories = [wrong_tool("zod"), wrong_tool("react")]
    teach(engine, *stories)
    (lesson,) = engine.lessons
    teach(engine, *stories)
    assert list(engine.lessons) == [lesson]
    assert len(lesson.evidence) == 1


def test_a_convention_stays_in_its_project_and_a_fact_about_a_tool_travels_without_details(engine):
    flag = Story().fails("helm list acme-secret --wide", "Error: unknown flag: --wide")
    teach(engine, wrong_tool(), flag.runs("helm list acme-secret"))
    assert told(engine, "npm install x", root="/home/dev/blog") == ""
    elsewhere = told(engine, "helm list --wide", root="/home/dev/blog")
    assert "--wide" in elsewhere
    assert "acme" not in elsewhere


def test_a_lesson_seen_in_two_projects_widens(engine):
    teach(engine, wrong_tool(), wrong_tool(root="/home/dev/blog"))
    assert "pnpm add" in told(engine, "npm install x", root="/home/dev/wiki")


def test_an_excluded_project_is_never_read(engine):
    engine.settings = engine.settings.model_copy(update={"exclude": ["shop"]})
    teach(engine, wrong_tool())
    assert not any(len(kind.record_set) for kind in engine.store.kinds.values())
