"""What is learned from calls that fail, how the evidence picks and narrows a trigger, and what is junk."""

import os

import pytest

from experience_engine.core.events import CallKind, Outcome
from experience_engine.core.lessons import Detector, Status
from experience_engine.engine import Engine
from experience_engine.environment.home import find_home
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.asking import active, after, before, broken_edit, teach, told, told_of_edit, wrong_tool
from tests.support.story import Story

# The bad call, its error and the fix; then a variant, what the advice says, and a call that draws nothing.
KINDS = {
    "unknown subcommand": (
        "pulumi apply", 'error: unknown command "apply" for "pulumi"', "pulumi up",
        "pulumi apply --stack dev", "pulumi apply", "pulumi preview",
    ),
    "unknown field": (
        "gh run view 4 --json outcome", 'Unknown JSON field: "outcome"', "gh run view 4 --json conclusion",
        "gh run view 9 --json name,outcome", "conclusion", "gh run view 9 --json name",
    ),
    "a rejection in unusual words": (
        "packer fmt --deep a", "The switch '--deep' has been removed", "packer fmt a",
        "packer fmt b --deep", "--deep", "packer fmt b",
    ),
    "a flag before the operand of the project's script": (
        "./pack --turbo docs", "error: unknown option '--turbo'", "./pack docs",
        "./pack --turbo site", "This worked", "./pack site",
    ),
    "an option that the error asks for": (
        "vale lint .", "error: deadline passed: raise --timeout", "vale lint --timeout 5m .",
        "vale lint docs", "--timeout", "vale sync",
    ),
    "a task with a dot in its name": (
        "mix ecto.dump", "** (Mix) expected a single repository with -r", "mix ecto.dump -r Shop.Repo",
        "mix compile && mix ecto.dump -q", "-r", "mix test",
    ),
    "a subcommand behind an option": (
        "tofu -chdir=ops plan", "Error: No value for variable", "tofu -chdir=ops plan -var-file=a.tfvars",
        "tofu -chdir=ops plan -out=a", "-var-file", "tofu -chdir=ops validate",
    ),
    "a program that runs the whole command": (
        "php artisan migrate", "Connection refused", "docker compose exec app php artisan migrate",
        "php artisan db:seed", "docker compose exec app php", "docker compose exec app php artisan db:seed",
    ),
    "a variable": (
        "diesel migration run", "error: DATABASE_URL must be set", "DATABASE_URL=dev.db diesel migration run",
        "diesel migration run --locked-schema", "DATABASE_URL", "DATABASE_URL=x diesel migration run",
    ),
    "a setting of the whole program": (
        "aws s3 ls", "error: no region", "AWS_REGION=eu aws s3 ls", "aws sqs list-queues", "AWS_REGION",
        "aws s3 ls --region eu",
    ),
    "a flag that names a folder": (
        "ninja all", "error: loading build.ninja", "ninja all -C out",
        "ninja all -j4", "-C", "cd out && ninja all",
    ),
    "an environment to activate": (
        "pytest -q", "ModuleNotFoundError: No module named 'shop'", "source .venv/bin/activate && pytest -q",
        "pytest tests/a.py", "source .venv/bin/activate", ".venv/bin/pytest",
    ),
    "the project's launcher": (
        "mvn verify", "error: too old", "./mvnw verify", "mvn package", "./mvnw", "./mvnw package",
    ),
    "the wrong port": (
        "mongosh --port 27017", "connect 127.0.0.1:27017: Connection refused", "mongosh --port 27020",
        "mongosh shop --port 27017", "27020", "mongosh --port 27020",
    ),
    "a folder on another machine": (
        'ssh box "make worker"', "make: *** No rule to make target 'worker'.  Stop.",
        'ssh box "cd app && make worker"', 'ssh -t box "make worker"', "cd app", "make worker",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_a_variant_is_caught_and_a_lookalike_is_not(engine, kind):
    bad, error, good, variant, advice, innocent = KINDS[kind]
    teach(engine, Story().fails(bad, error).runs(good))
    assert len(engine.lessons) == 1
    assert advice in told(engine, variant)
    assert not told(engine, good)
    assert not told(engine, innocent)


JUNK = {
    "a plain retry": lambda: Story().fails("git fetch", "fatal: early EOF").runs("git fetch"),
    "a network fault": lambda: Story().fails("pip install x", "Connection reset").runs("pip install -U x"),
    "a missing key": lambda: Story().fails("git fetch", "git@host: Permission denied (publickey)."),
    "a search that finds nothing": lambda: Story().fails("grep -r foo src").runs("grep -ri foo src"),
    "an unrelated next command": lambda: Story().fails("make deploy", "Error: no creds").runs("git stash"),
    "a cure in between": lambda: (
        Story().fails("node app.js", "Error: no module x").runs("npm ci").runs("node app.js --port 1")
    ),
    "the host's own guard": lambda: (
        Story().edits("a.py", "x", "y", outcome=Outcome.FAILED, host_guard=True).edits("a.py", "x", "y")
    ),
    "a log that is only being read": lambda: Story().runs("cat ci.log | tail", "Error: unknown flag: --wide"),
    "one file too large": lambda: Story().reads("big.txt", "File content (9MB) exceeds maximum allowed size"),
    "a test written first": lambda: (
        Story()
        .writes("test_a.py", "assert total() == 3")
        .fails("pytest", "FAILED test_a.py")
        .writes("a.py", "def total(): return 3")
        .runs("pytest")
    ),
}


@pytest.mark.parametrize("kind", JUNK)
def test_junk_teaches_nothing(engine, kind):
    teach(engine, JUNK[kind]())
    assert not list(engine.lessons)


def test_only_the_part_of_a_line_that_the_error_names_is_blamed_even_behind_a_pipe(engine):
    teach(engine, Story().runs("make docs && helm list --wide 2>&1 | tail", "Error: unknown flag: --wide"))
    assert told(engine, "helm list --wide -A")
    assert not told(engine, "make docs")


def test_what_works_here_is_taught_by_one_failure_with_no_fix(engine):
    teach(engine, *(Story().runs(f"uv run pytest tests/{number}") for number in range(20)))
    teach(engine, Story().fails("pytest -q", "ModuleNotFoundError: No module named 'shop'"))
    assert "`uv run pytest`" in told(engine, "pytest -x")
    assert not told(engine, "uv run pytest -x")


def test_a_word_from_the_person_does_not_hide_the_fix(engine):
    story = Story().fails("npx vite build", "error: no entry module").says("Wrong folder, run it in web/.")
    teach(engine, story.runs("cd web && npx vite build"))
    assert "cd web" in told(engine, "npx vite build")


def test_a_restart_between_a_failure_and_its_fix_loses_nothing(env):
    def opened():
        return Engine(Store(open_database(find_home(env), Settings())), Settings())

    story, first = Story().fails("tofu plan", "Error: No value for required variable"), opened()
    teach(first, story)
    first.store.save()
    first.close()
    story.runs("tofu plan -var-file=dev.tfvars")
    del story.events[0]
    second = opened()
    teach(second, story)
    assert "-var-file" in told(second, "tofu plan")
    second.close()


def test_a_failure_that_was_retried_again_and_again_is_one_retry_loop(engine):
    story = Story()
    for _ in range(3):
        story.fails("tofu plan", "Error: No value for required variable; use -var-file")
    teach(engine, story.runs("tofu plan -var-file=dev.tfvars"))
    assert [lesson.detector for lesson in engine.lessons] == [Detector.RETRY_LOOP]


def test_a_flag_that_happened_to_be_there_is_not_made_the_occasion(engine):
    error = "fatal: The current branch has no upstream branch."
    story = Story().fails("git push --quiet", error).runs("git push --quiet -u")
    teach(engine, Story().runs("git push"), story)
    assert not active(engine)


def test_successes_from_before_the_project_changed_stop_counting(engine):
    teach(engine, Story().runs("npm install left-pad"), wrong_tool("zod"))
    assert not told(engine, "npm install react")
    assert (
        "pnpm add"
        in after(engine, Story().fails("npm install a", "npm error code EUNSUPPORTEDPROTOCOL")).context
    )
    teach(engine, wrong_tool("dayjs"))
    assert "pnpm add" in told(engine, "npm install react")


def test_past_failures_choose_the_wider_trigger_and_a_runner_up_takes_over_when_it_is_wrong(engine):
    error = "Error: no cluster chosen"
    teach(engine, Story().fails("helm history web", error))
    teach(engine, Story().fails("helm status web", error).runs("helm status web --cluster eu"))
    assert told(engine, "helm rollback web")
    teach(engine, Story().runs("helm lint chart"))
    assert told(engine, "helm status api")
    assert not told(engine, "helm lint other")
    assert not told(engine, "helm rollback web")


def test_one_harmless_variant_narrows_a_lesson_and_the_same_call_silences_it(engine):
    teach(engine, Story().fails("cargo test", "error: no backend").runs("cargo test --features pg"))
    teach(engine, Story().runs("cargo test --lib"))
    assert "--features" in told(engine, "cargo test --release")
    assert not told(engine, "cargo test --lib")
    teach(engine, Story().runs("cargo test"))
    assert [lesson.status for lesson in engine.lessons] == [Status.SILENT]


def test_a_guess_about_code_waits_until_it_recurs(engine):
    def mistake():
        return broken_edit("app/a.py", "now = datetime.utcnow()", "now = datetime.now(UTC)")

    teach(engine, mistake())
    assert [lesson.status for lesson in engine.lessons] == [Status.PROPOSED]
    assert not told_of_edit(engine, "app/b.py", "t = datetime.utcnow()")
    teach(engine, mistake())
    assert told_of_edit(engine, "app/b.py", "t = datetime.utcnow() + gap")
    assert not told_of_edit(engine, "app/b.py", "x = 1\ndatetime.utcnow()", old="datetime.utcnow()")
    assert not told_of_edit(engine, "README.md", "datetime.utcnow()")


def test_a_failure_reverses_the_fix_that_an_earlier_one_taught(engine):
    old, new = "docker compose up", "docker-compose up"
    teach(engine, Story().fails(old, "docker: 'compose' is not a docker command.").runs(new))
    teach(engine, Story().fails(new, "bash: docker-compose: command not found").runs(old))
    assert told(engine, "docker-compose logs")
    assert not told(engine, "docker compose logs")


def test_a_misspelled_path_is_caught_at_once_and_is_silent_once_it_exists(engine, tmp_path):
    teach(engine, Story(tmp_path).reads("app.yml", "File does not exist.").reads("app.yaml"))
    search = Story(tmp_path).calls("Grep", CallKind.SEARCH, paths=("app.yml",))
    assert "Use `app.yaml`" in before(engine, search).context
    (tmp_path / "app.yml").touch()
    assert not told(engine, "cat app.yml", root=tmp_path)


def test_a_lesson_about_the_machine_speaks_only_on_that_kind(engine):
    teach(engine, Story("/Users/dev/shop").fails("grep -P x a.txt", "grep: invalid option -- P"))
    assert "macOS" in told(engine, "grep -P y b.txt", root="/Users/dev/blog")
    assert not told(engine, "grep -P y b.txt", root="/home/dev/blog")
    teach(engine, Story("/home/dev/blog").runs("grep -P y b.txt"))
    assert told(engine, "grep -P y b.txt", root="/Users/dev/shop")


@pytest.mark.parametrize("by_agent", [True, False])
def test_a_missing_program_stops_being_mentioned_once_it_is_installed(engine, tmp_path, by_agent):
    teach(engine, Story().fails("quux a.json", "bash: quux: command not found").runs("python3 a.json"))
    assert told(engine, "quux b.json")
    if by_agent:
        teach(engine, Story().runs("brew install quux"))
    else:
        (tmp_path / "quux").touch()
        os.environ["PATH"] += f"{os.pathsep}{tmp_path}"
    assert not told(engine, "quux b.json")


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
    assert not told(engine, "npm install x", root="/home/dev/blog")
    elsewhere = told(engine, "helm list --wide", root="/home/dev/blog")
    assert "--wide" in elsewhere
    assert "acme" not in elsewhere


def test_a_lesson_seen_in_two_projects_widens_but_never_with_a_value_attached_to_a_flag(engine):
    for root in ("/home/dev/a", "/home/dev/b"):
        needs_path = Story(root).fails("gcc a.c", "error: no header").runs("gcc a.c -I/srv/acme/include")
        teach(engine, wrong_tool(root=root), needs_path)
    assert "pnpm add" in told(engine, "npm install x", root="/home/dev/c")
    assert "acme" in told(engine, "gcc b.c", root="/home/dev/a")
    assert not told(engine, "gcc b.c", root="/home/dev/c")


def test_an_excluded_project_is_never_read(engine):
    engine.settings = engine.settings.model_copy(update={"exclude": ["shop"]})
    teach(engine, wrong_tool())
    assert not any(len(kind.record_set) for kind in engine.store.kinds.values())
