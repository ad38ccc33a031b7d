"""Each rule has an example that it catches and one that it ignores."""

from dataclasses import dataclass

import pytest

from experience_engine.core.events import Outcome
from experience_engine.core.lessons import Status
from experience_engine.learning import rules
from tests.support.asking import active, before, broken_edit, teach
from tests.support.story import Story


def runs(command):
    return Story().runs(command)


def fixed(bad, error, good):
    return [Story().fails(bad, error).runs(good)]


def says(*messages):
    return [Story().says(message) for message in messages]


def corrected(said, bad, good, path="app/a.py"):
    return [Story().says("Do it").edits(path, "", bad).says(said).edits(path, bad, good)]


def undone(said, path):
    story = Story().says("Add it").edits(path, "a: 1", "a: 1\nextra: 2")
    return [story.says(said).edits(path, "a: 1\nextra: 2", "a: 1")]


def skill(name, **fields):
    return Story().calls("Skill", arguments={"skill": name}, **fields)


def rejected_commit(error):
    return Story().fails("git commit -m x", error).runs("make lint").runs("git commit -m x")


def asked_for_lint(said):
    return Story().says("Add it").edits("a.go", "", "x := 1").says(said).runs("mise run lint")


@dataclass
class Example:
    catches: list
    """Sessions, as stories, from which the rule makes one lesson."""
    advice: str
    """Words that the lesson's advice holds."""
    ignores: list
    """Sessions from which it makes none."""
    fires_on: Story | None = None
    """A later call on which the lesson speaks. `spares` is one on which it does not."""
    spares: Story | None = None
    status: Status = Status.ACTIVE


EXAMPLES = {
    "rejected_argument": lambda: Example(
        catches=fixed("helm list --wide", "Error: unknown flag: --wide", "helm list"),
        advice="`helm list` does not accept `--wide`. This worked: `helm list`.",
        fires_on=runs("cd ops && helm list -n prod --wide | head"),
        spares=runs("echo 'helm list --wide'"),
        ignores=[Story().fails("cargo run --nope", "error: unknown flag: --nope")],
    ),
    "rejected_tool_argument": lambda: Example(
        catches=[skill("ship", outcome=Outcome.FAILED, output="Unknown skill: ship")],
        advice="no skill `ship`",
        fires_on=skill("ship"),
        spares=skill("review"),
        ignores=[skill("ship", outcome=Outcome.FAILED, output="Something went wrong")],
    ),
    "shell_expansion": lambda: Example(
        catches=[Story().fails("grep -r x --include=*.rb .", "zsh: no matches found: --include=*.rb")],
        advice="Put it in quotes",
        fires_on=runs("grep -rn y --include=*.js src"),
        spares=runs("grep -rn y --include='*.js' src"),
        ignores=[Story().fails("ls *.log", "zsh: no matches found: *.log")],
    ),
    "needs_runner": lambda: Example(
        catches=fixed("rake db:seed", "Gem::LoadError: already activated", "bundle exec rake db:seed"),
        advice="Run `rake` as `bundle exec rake`",
        fires_on=runs("rake assets:clean"),
        spares=runs("bundle exec rake assets:clean"),
        ignores=[*(runs("uv run pytest") for _ in range(5)), Story().fails("pytest", "FAILED a.py::test_a")],
    ),
    "missing_program": lambda: Example(
        catches=fixed("pythn tools/gen.py", "bash: pythn: command not found", "python3 tools/gen.py"),
        advice="This worked: `python3 tools/gen.py`",
        fires_on=runs("pythn -c 'print(1)'"),
        spares=runs("python3 tools/other.py"),
        ignores=[Story().fails("./gen.sh", "bash: ./gen.sh: command not found")],
    ),
    "unusable_path": lambda: Example(
        catches=[
            Story().reads("src/cart.py"),
            *(Story().reads("src/helpers.py", "File does not exist.") for _ in range(2)),
        ],
        advice="`src` has `cart.py`",
        fires_on=runs("head -3 ./src/helpers.py"),
        spares=runs("cat src/cart.py"),
        ignores=[Story().reads("src/helpers.py", "File does not exist.")],
    ),
    "ignored_path": lambda: Example(
        catches=[Story().fails("git add out/a.js", "The following paths are ignored by .gitignore:\nout")],
        advice="Git ignores `out`",
        fires_on=runs("git add README.md out/b.js"),
        spares=runs("git add outline.md"),
        ignores=[Story().fails("git add out/a.js", "fatal: pathspec did not match any files")],
    ),
    "forbidden_by_hook": lambda: Example(
        catches=[Story().fails("terraform destroy", "Blocked by policy hook: destroy is not allowed")],
        advice="Do not work around",
        fires_on=runs("terraform destroy -target x"),
        spares=runs("terraform plan"),
        ignores=[Story().fails("git fetch", "git@host: Permission denied (publickey).")],
    ),
    "needs_quotes": lambda: Example(
        catches=fixed("pip install shop[dev]", "error: bad requirement", "pip install 'shop[dev]'"),
        advice="must be put in quotes",
        fires_on=runs("pip install cart[all]"),
        spares=runs("pip install 'cart[all]'"),
        ignores=fixed("pip install shop[dev]", "error: bad requirement", "pip install 'cart[all]'"),
    ),
    "needs_folder": lambda: Example(
        catches=fixed("cargo build", "error: could not find `Cargo.toml`", "cd native && cargo build"),
        advice="Run `cargo build` in `native`",
        fires_on=runs("cargo build --release"),
        spares=runs("cd native && cargo build --release"),
        ignores=fixed("cd docs && cargo build", "error: could not find `Cargo.toml`", "cargo build"),
    ),
    "needs_option": lambda: Example(
        catches=fixed("tofu plan", "Error: No value for required variable", "tofu plan -var-file=dev.tfvars"),
        advice="`tofu plan` needs `-var-file`",
        fires_on=runs("tofu plan -out=a.plan"),
        spares=runs("tofu fmt"),
        ignores=fixed("pytest", "FAILED test_a.py::test_x", "pytest -k other"),
    ),
    "needs_operand": lambda: Example(
        catches=fixed("dotnet build", "error: Specify which project to use", "dotnet build Shop.sln"),
        advice="This worked: `dotnet build Shop.sln`",
        fires_on=runs("dotnet build -c Release"),
        spares=runs("dotnet build src/Api.csproj"),
        ignores=fixed("pytest", "FAILED test_a.py::test_x", "pytest tests/test_b.py"),
    ),
    "harmful_option": lambda: Example(
        catches=fixed("docker exec -it db psql", "the input device is not a TTY", "docker exec db psql"),
        advice="fails here with `-it`",
        fires_on=runs("docker exec -ti web sh"),
        spares=runs("docker exec web ls"),
        ignores=fixed("vale lint --strict a", "a.py:1:2: too wordy", "vale lint a"),
    ),
    "other_command": lambda: Example(
        catches=fixed("npm install zod", "npm error code EUNSUPPORTEDPROTOCOL", "pnpm add zod"),
        advice="Use `pnpm add` here, not `npm install`",
        fires_on=runs("npm i react"),
        spares=runs("pnpm add react"),
        ignores=[
            *fixed("mypy src", "src/a.py:1:2: error: bad type", "pyright src"),
            *fixed("just lint", "error: Recipe `lint` gave up", "just lint-docs"),
        ],
    ),
    "wrong_value": lambda: Example(
        catches=fixed("git log origin/master", "fatal: ambiguous 'origin/master'", "git log origin/main"),
        advice="fails here with `master`",
        fires_on=runs("git log --oneline master..HEAD"),
        spares=runs("git log origin/main"),
        ignores=fixed("git show 3fa9c21e", "fatal: ambiguous '3fa9c21e'", "git show 3fa9c21f"),
    ),
    "check_before_commit": lambda: Example(
        catches=[rejected_commit("husky - pre-commit script failed") for _ in range(2)],
        advice="Run `make lint` before `git commit`",
        ignores=[rejected_commit("error: nothing to commit") for _ in range(2)],
    ),
    "broken_code": lambda: Example(
        catches=[broken_edit("a.py", "r = httpx.post(u)", "r = httpx.post(u, timeout=5)") for _ in range(2)],
        advice="`httpx.post` needs `timeout`",
        fires_on=Story().edits("b.py", "", "httpx.post(other, json=body)"),
        spares=Story().edits("b.py", "", "httpx.post(\n    other,\n    timeout=9,\n)"),
        ignores=[broken_edit("a.go", "x := Lod(p)", "x := Load(p)", "go build", "a.go:3:9: undefined: Lod")],
    ),
    "stated_rule": lambda: Example(
        catches=says("Never push straight to main."),
        advice="Never push straight to main.",
        fires_on=runs("git push -u origin main"),
        spares=runs("git push origin topic"),
        ignores=says("Don't push yet.", "It always fails on CI.", "Never mind that."),
    ),
    "lifted_rule": lambda: Example(
        catches=says("Never push to main.", "From now on you can push to main."),
        advice="Never push to main.",
        status=Status.SUPERSEDED,
        spares=runs("git push origin main"),
        ignores=says("Never push to main.", "You can push to main this once."),
    ),
    "protected_place": lambda: Example(
        catches=undone("api/gen is rebuilt from the schema.", "api/gen/a.ts"),
        advice="Leave `api/gen` alone",
        fires_on=Story().edits("api/gen/b.ts", "", "x"),
        spares=Story().edits("api/general.ts", "", "x"),
        ignores=undone("That field turned out to be a bad idea.", "api/gen/a.ts"),
    ),
    "redone_command": lambda: Example(
        catches=[
            Story().runs("cargo update").says("必ず -p で対象だけ更新して。").runs("cargo update -p image")
        ],
        advice="Run `cargo update` with `-p`",
        fires_on=runs("cargo update && cargo build"),
        spares=runs("cargo update -p serde"),
        ignores=[
            Story().runs("git commit -m x").says("Amend it with the typo").runs("git commit --amend -m x")
        ],
    ),
    "corrected_code": lambda: Example(
        catches=corrected(
            "Everything goes through timezone.now().", "t = datetime.now()", "t = timezone.now()"
        ),
        advice="Use `timezone.now` here, not `datetime.now`",
        fires_on=Story().edits("app/b.py", "", "due = datetime.now() + gap"),
        spares=Story().edits("app/b.py", "", "# not datetime.now()"),
        ignores=corrected("That heading is misleading.", "## Old Title", "## New Name", "docs/a.md"),
    ),
    "requested_check": lambda: Example(
        catches=[asked_for_lint("lint is failing"), asked_for_lint("did you run the linter?")],
        advice="Run `mise run lint` before you finish",
        status=Status.PROPOSED,
        ignores=[asked_for_lint("carry on, please"), asked_for_lint("what is left to do?")],
    ),
    "repeated_request": lambda: Example(
        catches=says(
            "can you add a test for this?", "please add some tests too", "let's add an explicit test"
        ),
        advice="keeps having to ask",
        status=Status.PROPOSED,
        ignores=says(
            *(f"can you take a look at the shopping cart {part}?" for part in ("tax", "page", "sum"))
        ),
    ),
}


def made_by(engine, name):
    """A rule that lifts another makes no lesson of its own."""
    if name == "lifted_rule":
        return [lesson for lesson in engine.lessons if lesson.status is Status.SUPERSEDED]
    return [lesson for lesson in engine.lessons if lesson.proposer == name]


def test_every_rule_has_its_examples():
    listed = [*rules.FAILED_CALL_RULES, *(rule for some in rules.EPISODE_RULES.values() for rule in some)]
    assert sorted(map(rules.name_of, listed)) == sorted(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_rule_catches_its_example(engine, name):
    example = EXAMPLES[name]()
    teach(engine, *example.catches)
    (lesson,) = engine.lessons
    assert made_by(engine, name) == [lesson]
    assert lesson.status is example.status
    assert example.advice in lesson.advice
    if example.fires_on:
        assert example.advice in before(engine, example.fires_on).context
    if example.spares:
        assert not before(engine, example.spares).context


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_rule_ignores_its_counterexample(engine, name):
    teach(engine, *EXAMPLES[name]().ignores)
    speaking = [lesson for lesson in made_by(engine, name) if lesson in active(engine)]
    assert not (speaking if name == "redone_command" else made_by(engine, name))
