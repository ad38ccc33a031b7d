"""The rules in CLAUDE.md and its kin."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project
from experience_engine.core.lessons import Status
from experience_engine.instructions.files import LARGEST_FILE
from experience_engine.instructions.sentences import LONGEST_RULE, read_instructions
from experience_engine.learning import review
from tests.support.asking import at_start, before
from tests.support.product import eventually
from tests.support.story import Story

GUIDE = """\
# Shop

The build does not use `webpack`. See [the docs](https://example.com/never).

| Command | Note |
|---|---|
| `make test` | Always green |

<!-- Never read this. -->

- **IMPORTANT:** Never run `terraform apply`.
- Always write
  clear names.

## Before committing

1. `make lint` - finds slips
2. Update `CHANGELOG.md`

## Don'ts

- Edit `src/generated/`

Before pushing, run:

```sh
$ make test  # all of them
```

```python
# Never do this
```
"""


def test_the_rules_are_found_with_what_their_headings_add():
    assert tuple(rule.text for rule in read_instructions(GUIDE).rules) == (
        "Never run `terraform apply`.",
        "Always write clear names.",
        "Before committing, run `make lint`",
        "Before committing, update `CHANGELOG.md`",
        "Never edit `src/generated/`",
        "Before pushing, run `make test`",
    )


@given(st.lists(st.sampled_from([*GUIDE.splitlines(), "- ", "  - ", "1. :", "> ", "`", "#"]), max_size=20))
def test_any_markdown_gives_rules_of_one_line(lines):
    rules = read_instructions("\n".join(lines)).rules
    assert all("\n" not in rule.text and len(rule.text) <= LONGEST_RULE for rule in rules)


@pytest.fixture
def shop(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def follow(engine, env, shop):
    """Reads the files, and returns the status of each lesson by its words."""

    def follow():
        engine.instructions.visit(Project(str(shop), str(shop)))
        engine.instructions.follow(Story().now, env)
        return {lesson.advice: lesson.status for lesson in engine.lessons}

    return follow


@pytest.mark.parametrize("saved", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n")], ids=["plain", "Windows"])
def test_a_repositorys_rules_that_can_be_checked_wait_for_review(engine, shop, follow, saved):
    (shop / "AGENTS.md").write_bytes(saved.encode())
    (shop / "CLAUDE.md").write_text("Do not run `terraform apply`!")
    assert set(follow().values()) == {Status.PROPOSED}
    assert len(engine.lessons) == 5
    assert {lesson.trigger.describe() for lesson in engine.lessons} == {
        "editing `src/generated`",
        "running `git commit`, if `make lint` has not passed since the last edit "
        "outside `*.md`, `*.mdx`, `*.rst`, `*.txt`",
        "running `git commit` after editing any file, if `*CHANGELOG.md` has not been edited",
        "running `git push`, if `make test` has not passed since the last edit "
        "outside `*.md`, `*.mdx`, `*.rst`, `*.txt`",
        "running `terraform apply`",
    }
    assert not before(engine, Story(shop).runs("terraform apply")).context


def test_rules_follow_the_file(engine, shop, follow):
    file, old, new = shop / "CLAUDE.md", "Never run `terraform apply`.", "Never run `terraform destroy`."
    file.write_text(old)
    follow()
    review.accept(engine.lessons, *engine.lessons, 0.0)
    assert before(engine, Story(shop).runs("terraform apply")).refuses
    assert not at_start(engine, Story(shop))
    file.write_text(new)
    assert follow() == {old: Status.ARCHIVED, new: Status.PROPOSED}
    review.reject(engine.lessons, *review.waiting(engine.lessons), 0.0)
    file.unlink()
    follow()
    file.write_text(f"{old}\n\n{new}")
    assert follow() == {old: Status.ACTIVE, new: Status.FORGOTTEN}


def test_the_users_own_file_advises_everywhere_at_once_and_refuses_when_pinned(engine, env, follow):
    (folder := Path(env["HOME"], ".codex")).mkdir(exist_ok=True)
    (folder / "AGENTS.md").write_text("- Never run `git push --force`.\n- Be brief.")
    follow()
    assert [lesson.file for lesson in engine.lessons] == ["~/.codex/AGENTS.md"]
    advised = before(engine, Story("/home/dev/blog").runs("git push -f"))
    assert ("Never run" in advised.context, advised.refuses) == (True, False)
    engine.lessons.put(replace(*engine.lessons, pinned=True))
    assert before(engine, Story("/home/dev/blog").runs("git push -f")).refuses
    assert not at_start(engine, Story("/home/dev/blog"))


@pytest.fixture
def own_file(env):
    (folder := Path(env["HOME"], ".claude")).mkdir(exist_ok=True)
    return folder / "CLAUDE.md"


def test_a_rule_of_the_users_waits_for_review_while_anything_around_it_limits_it(engine, own_file, follow):
    rule = "Never use `pnpm`"
    for text, status in (
        (f"# Global rules\n## Tools\n- {rule}", Status.ACTIVE),
        (f"## When working in the legacy repo\n- {rule}", Status.PROPOSED),
        (f"## Python projects\nBe brief.\n## General\n- {rule}", Status.ACTIVE),
        (f"## Acme\n### Tools\n- {rule}", Status.PROPOSED),
        (f"In all my projects:\n- {rule}", Status.ACTIVE),
        (f"At the bank:\n- {rule}", Status.PROPOSED),
        (f"**Legacy**\n\n{rule}", Status.PROPOSED),
        (f"- Legacy\n  - {rule}", Status.PROPOSED),
        (f"These are for the old shop.\n\n- {rule}", Status.PROPOSED),
        (f"{rule}. This applies to the old shop.", Status.PROPOSED),
        (f"{rule} in the legacy repo.", Status.PROPOSED),
        ("## Python projects\nAlways run `pytest` after making changes", Status.PROPOSED),
        ("## Testing\nAlways run `pytest` after making changes", Status.ACTIVE),
        ("## Git\nNever commit unless I ask.", Status.ACTIVE),
        ("Before committing:\n- `make lint`", Status.ACTIVE),
    ):
        own_file.write_text(text)
        follow()
        assert [lesson.status for lesson in engine.lessons if lesson.is_live] == [status], text


def test_an_accepted_rule_outlasts_a_rewording_that_keeps_its_trigger(engine, shop, follow):
    file, accepted = shop / "CLAUDE.md", "Never run `terraform apply`."
    file.write_text(accepted)
    follow()
    review.accept(engine.lessons, *engine.lessons, 0.0)
    for text in ("Never run `terraform apply`", "Do not run `terraform apply`."):
        file.write_text(text)
        assert follow() == {accepted: Status.ACTIVE}
    file.write_text("Have fun.")
    assert follow() == {accepted: Status.ARCHIVED}


def test_a_file_that_cannot_be_read_is_reported_and_its_rules_stay(engine, env, shop, follow):
    (outside := Path(env["HOME"], "notes.md")).write_text("Never run `make deploy`.")
    (shop / "GEMINI.md").symlink_to(outside)
    (shop / "CLAUDE.md").write_text("Never run `terraform apply`.")
    known = follow()
    assert list(known) == ["Never run `terraform apply`."]
    for content, cause in (("x".encode("utf-16"), "not UTF-8"), (b"x" * (LARGEST_FILE + 1), "larger than")):
        (shop / "CLAUDE.md").write_bytes(content)
        with pytest.raises(ExperienceError, match=cause):
            follow()
        assert [lesson.status for lesson in engine.lessons] == [Status.PROPOSED]


def test_the_daemon_follows_the_file(xp):
    (xp.project / "CLAUDE.md").write_text("Never run `terraform apply`.")
    (waiting,) = xp.json("review")
    xp.call("accept", id=waiting["id"])
    assert "Never run" in xp.before("terraform apply")
    (xp.project / "CLAUDE.md").write_text("Have fun.")
    eventually(lambda: not xp.before("terraform apply"))
