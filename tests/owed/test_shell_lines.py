"""Which commands count as the needed one, as having passed, and as edits."""

import pytest

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Outcome
from experience_engine.core.triggers import StepTrigger
from experience_engine.owed.debts import Debts, debt_before
from experience_engine.owed.work import Work
from tests.support.story import ROOT, Story


def work_of(story):
    work = Work("claude:s", ROOT)
    for call in story.events:
        work = work.with_call(ParsedCall(call, ROOT), call.at, by_hook=False)
    return work


def pays(needs, command, output="", **fields):
    story = Story().edits("a.go", "", "x").runs(command, output, **fields)
    return Debts(work_of(story)).of(StepTrigger(needs=needs)) is None


@pytest.mark.parametrize(
    ("needs", "same", "other"),
    [
        (
            "pytest",
            ["uv run pytest -q tests/a.py", "python -m pytest", ".venv/bin/pytest"],
            ["pytest --help"],
        ),
        ("uv run pytest", ["CI=1 timeout 60 pytest"], ["echo uv run pytest", "uv sync"]),
        ("make lint", ["make -j4 fmt lint", "cd . && make lint > lint.log"], ["make test", "make -n lint"]),
        (
            "npm test",
            ["npm run test -- a.ts", "pnpm test", "npm t"],
            ["npm install test", "npm run test:e2e"],
        ),
        ("mise run lint", ["mise lint", "bash -c 'mise run lint'"], ["mise run fmt", "mise run lint &"]),
        ("ruff check .", ["ruff check --fix"], ["ruff format ."]),
        ("go test ./...", ["go test -race ./..."], ["go test ./cmd", "go vet ./..."]),
        ("./scripts/check.sh", ["bash scripts/check.sh"], ["cat scripts/check.sh"]),
        ("make fmt && make lint", ["make fmt lint"], ["make lint"]),
        (
            "git commit",
            ["git add -A && git commit -m 'Add a flag'"],
            ["git log commit", "true || git commit"],
        ),
        ("git diff --check", ["git diff --check"], ["git diff"]),
    ],
)
def test_spellings(needs, same, other):
    assert [command for command in (*same, *other) if pays(needs, command)] == same


@pytest.mark.parametrize(
    "output",
    [
        "main.go:3:1: unused variable",
        "make: *** [Makefile:4: lint] Error 1",
        "Found 2 errors.",
        "✖ 3 problems (3 errors, 0 warnings)",
        "=== 1 failed, 9 passed in 2s ===",
        "exit=2",
        "sh: 1: make: not found",
    ],
)
def test_a_failure_behind_a_pipe_is_a_failure(output):
    for command in ("make lint 2>&1 | tail -5", "make lint || true", "make lint; echo exit=$?"):
        assert not pays("make lint", command, output)


@pytest.mark.parametrize(
    "output", ["", "0 issues.", "Found 2 errors (2 fixed, 0 remaining).", "9 passed, 0 failed", "exit=0"]
)
def test_a_pass_behind_a_pipe_is_a_pass(output):
    assert pays("make lint", "make lint 2>&1 | tail -5", output)


def test_the_exit_status_counts_where_it_is_the_commands_own():
    assert pays("make lint", "make lint && git status", "a test printed: 3 errors")
    assert pays("make lint", "make lint | grep -i error", outcome=Outcome.FAILED)
    assert not pays("make lint", "make lint && make test", outcome=Outcome.FAILED)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cd cmd && sed -i 's/a/b/' main.go", ["cmd/main.go"]),
        ("cat > a.go <<'EOF'\npackage a\nEOF", ["a.go"]),
        ("echo x | tee -a a.go /tmp/b.go", ["a.go"]),
        ("cp /tmp/a.go cmd/ && git mv b.go c.go", ["cmd/a.go", "b.go", "c.go"]),
        ("python3 - <<'E'\np = 'cmd/a.go'\nopen(p, 'w').write('')\nE", ["cmd/a.go"]),
        ("git apply <<'E'\n--- a/a.go\n+++ b/a.go\nE", ["a.go"]),
        ("python3 -c \"print(open('a.go').read())\"; sed -n 1p a.go; go test > out.txt", []),
    ],
)
def test_edits_through_the_shell(command, files):
    assert list(work_of(Story().runs(command)).edits) == files


def test_the_order_within_one_line_counts():
    assert pays("make lint", "sed -i s/a/b/ a.go && make lint")
    assert not pays("make lint", "make lint && sed -i s/a/b/ a.go")


@pytest.mark.parametrize(
    ("line", "owed"),
    [
        ("git commit -m x", True),
        ("git add -A && git -C . commit -m x", True),
        ("make lint && git add -A && git commit -m x", False),
        ("make lint; git commit -m x", True),
        ("git commit -m x && make lint", True),
        ("make lint && sed -i s/a/b/ a.go && git commit -am x", True),
        ("git status; echo git commit; git commit --help", False),
    ],
)
def test_a_step_before_a_command_counts_the_rest_of_the_line(line, owed):
    story = Story().edits("a.go", "", "x")
    work, step = work_of(story), StepTrigger(needs="make lint", before="git commit")
    assert bool(debt_before(step, story.runs(line).parsed, work, story.now)) == owed


def test_an_owed_edit_may_come_first_or_in_the_same_line():
    step = StepTrigger(needs_edit=".changeset/*", before="gh pr create")

    def owed(story, line="gh pr create --fill"):
        work = work_of(story)
        return bool(debt_before(step, story.runs(line).parsed, work, story.now))

    assert owed(Story().edits("a.ts", "", "x"))
    assert not owed(Story().writes(".changeset/a.md", "x").edits("a.ts", "", "x"))
    assert not owed(Story().edits("a.ts", "", "x"), "echo x > .changeset/a.md && gh pr create")
    assert not owed(Story().runs("ls"))


@pytest.mark.parametrize("end", ["tail -8", "tail -8 # why", "tail -8 2>/dev/null", "tail -8\n\n# next"])
def test_the_line_after_a_long_pipeline_is_a_command_of_its_own(end):
    assert pays("make lint", f"ls $X | sort | {end}\nmake lint 2>&1 | tail -3")
    assert not pays("make lint", "ls $X | sort | tail -8 \\\n make lint 2>&1")


OWING = [
    "find . -name '*.go' -exec sed -i s/a/b/ {} +",
    "find cmd -type f -exec perl -pi -e s/a/b/ {} \\;",
    "grep -rl foo . | xargs sed -i s/a/b/",
    "git ls-files '*.go' | grep -v _test | xargs -I{} sed -i s/a/b/ {}",
    'for f in *.go; do sed -i s/a/b/ "$f"; done',
    "for f in $(find . -name '*.go'); do sed -i s/a/b/ $f; done",
    "rg -l foo | while read -r f; do sed -i s/a/b/ $f; done",
    "sed -i s/a/b/ $(grep -rl foo cmd)",
    "rm a.go",
    "sed -i s/a/b/ a.go && rm a.go",
    "find . -name '*_old.go' -delete",
]
NOT_OWING = [
    "find . -name '*.md' -exec sed -i s/a/b/ {} +",
    "find /tmp/x -name '*.go' | xargs sed -i s/a/b/",
    "find . -name '*.go' -exec sed -n 1p {} +",
    "grep -rl foo --include='*.md' . | xargs sed -i s/a/b/",
    "git ls-files '*.md' | grep -v old | xargs sed -i s/a/b/",
    "for f in a.md b.md; do sed -i s/a/b/ $f; done",
    "ls; echo x > $LOG",
    "echo x > try.go; rm try.go; rm -f try.go",
]


def test_edits_by_loops_searches_and_removals():
    step = StepTrigger(after_edit=("*.go",), needs="make lint")
    assert [line for line in OWING + NOT_OWING if Debts(work_of(Story().runs(line))).of(step)] == OWING
    assert not work_of(Story().runs("rm -rf build dist/a.js a.log; find . -name '*.pyc' -delete")).edits
    assert Debts(work_of(Story().edits("a.go", "x", "y").runs("make lint").runs("rm a.go"))).of(step)


def test_a_run_in_another_project_pays_nothing_here():
    for line in ("cd ../other && make lint", "make -C ../other lint", "cd ~/other; make lint"):
        assert not pays("make lint", line)
    for line in (
        f"cd {ROOT} && make lint",
        "make -C cmd lint",
        "(cd ../other && ls); make lint",
        "cd ../other; cd -; make lint",
        'cd "$(git rev-parse --show-toplevel)" && make lint',
    ):
        assert pays("make lint", line)
    assert pays("make -C ../docs lint", "make -C ../docs lint")
