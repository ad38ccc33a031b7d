"""People's rules in their own words: which are active, which wait, and which replace others."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.core.calls import example_call
from experience_engine.core.events import Outcome, Speaker
from experience_engine.core.lessons import Status
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, StepTrigger
from experience_engine.learning import review
from experience_engine.learning.plain_steps import PROSE
from experience_engine.learning.plain_words import triggers_in
from experience_engine.learning.statements import LONGEST_RULE, allowed_by, reverses, rule_sentences
from tests.support.asking import active, at_start, teach, told, told_of_edit
from tests.support.story import Story

KNOWN = ["mise run lint", "uv run pytest"]
COMMIT = CommandTrigger("git", ("commit",))
MEANINGS = {
    "Don't commit unless I ask.": CommandTrigger("git", ("commit",), unless_asked=("commit",)),
    "Only push when I say so": CommandTrigger("git", ("push",), unless_asked=("push",)),
    "Ask me before opening a PR.": CommandTrigger("gh", ("pr", "create"), unless_asked=("pr",)),
    "stop adding co-author lines": CommandTrigger("git", ("commit",), ("text:Co-Authored-By",)),
    'Never put "WIP" in commit messages': CommandTrigger("git", ("commit",), ("text:WIP",)),
    "We use pnpm, not npm.": CommandTrigger("npm"),
    "Never run `terraform apply` here.": CommandTrigger("terraform", ("apply",)),
    "Never force push": CommandTrigger("git", ("push",), ("any:--force|-f",)),
    "Never use --no-verify": CommandTrigger("", having=("--no-verify",)),
    "Never commit NOTES.md": CommandTrigger("git", ("add",), ("*NOTES.md",)),
    "Always pass `-p` to `cargo update`": CommandTrigger("cargo", ("update",), without=("-p",)),
    "Always use `uv run pytest`": CommandTrigger("pytest", without=("via:uv run",)),
    "Don't edit anything in gen/, it is generated.": PathTrigger("gen"),
    "No em dashes, please.": CodeTrigger(text=("—",)),
    "Stop using console.log": CodeTrigger(("console.log",)),
    "Always pass a timeout to requests.get": CodeTrigger(("requests.get",), absent=("timeout",)),
    "Run the linter before you say you're done": StepTrigger(needs="mise run lint", unless=PROSE),
    "make sure the tests pass before committing": StepTrigger(
        needs="uv run pytest", before="git commit", unless=PROSE
    ),
    "Never push without running `make check`": StepTrigger(
        needs="make check", before="git push", unless=PROSE
    ),
    "After editing *.proto, run `buf generate`": StepTrigger(("*.proto",), "buf generate"),
    "Update the changelog before you open a PR": StepTrigger(needs_edit="*CHANGELOG*", before="gh pr create"),
    "Use `uv run pytest` instead of `pytest`": CommandTrigger("pytest", without=("via:uv run",)),
    "Prefer `rg` over `grep`": CommandTrigger("grep"),
    "All tests must pass before you finish": StepTrigger(needs="uv run pytest", unless=PROSE),
    "Always open PRs as drafts": CommandTrigger("gh", ("pr", "create"), without=("--draft",)),
    "No more @ts-ignore": CodeTrigger(text=("@ts-ignore",)),
    "Don't forget to run `make lint` before committing.": StepTrigger(
        needs="make lint", before="git commit", unless=PROSE
    ),
    "Don't `git push` until the tests pass.": StepTrigger(
        needs="uv run pytest", before="git push", unless=PROSE
    ),
    "Never commit without running the linter": StepTrigger(
        needs="mise run lint", before="git commit", unless=PROSE
    ),
    "Always run pytest through `uv run`.": CommandTrigger("pytest", without=("via:uv run",)),
    "Never skip `npm test`.": None,
    "Never run `rm -rf` outside of /tmp.": None,
    "Never commit the notes file": None,
    "Always show the spinner": None,
    "Don't make changes that nobody asked for": None,
}


@pytest.mark.parametrize("words", MEANINGS)
def test_plain_words_give_the_trigger_that_a_person_would_expect(words):
    assert triggers_in(words, KNOWN) == tuple(filter(None, [MEANINGS[words]]))


WORDS = "never don't always use run before after unless I ask not or `npm i` `` ` \" commit push , - *.go a/b"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=6), max_size=14).map(" ".join))
def test_any_text_is_read_without_a_fault(text):
    assert all(trigger.describe() for trigger in triggers_in(text, KNOWN))
    assert all(8 <= len(sentence) <= LONGEST_RULE for sentence in rule_sentences(text))
    assert all(allowed_by(text))
    assert reverses(text, "Never use npm.") == reverses(text, "Do not use npm.")


# A rule, a call that breaks it if a trigger can tell, and a call that obeys it.
LIMITS = [
    ("Don't use `git add .`, stage files by name.", "git add .", "git add src/a.py"),
    ("Never commit .env", "git add web/.env", "git add .env.example"),
    ("Never push to main.", "git push origin HEAD:main", "git push origin feature/main"),
    ("Never run `git push --force` on main.", "git push -f origin main", "git push -f origin topic"),
    ("Don't run `terraform apply` in production.", "terraform apply production.plan", "terraform apply dev"),
    ("Don't use `sed` to edit files.", None, "sed -n 1,5p x"),
    ("Never use `git checkout` to discard changes.", None, "git checkout -b feat"),
    ("Never remove the Co-Authored-By trailer.", None, "git commit -m 'Fix\n\nCo-Authored-By: Bot'"),
    ("Don't use `any` in TypeScript.", ("let a: any", "a.ts"), ("any(x)", "a.py")),
    ("No console.log in committed code, except in scripts/.", ("console.log(1)", "a.ts"),
     ("console.log(1)", "scripts/a.ts")),
    ("Never edit existing files in migrations/, add a new one.", None, ("up()", "migrations/9.py")),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "breaks", "obeys"), LIMITS)
def test_a_trigger_is_never_wider_than_the_words(rule, breaks, obeys):
    def fires_on(call):
        parsed = example_call(call) if isinstance(call, str) else example_call(*call)
        return any(trigger.fires_on(parsed) for trigger in triggers_in(rule))

    assert not fires_on(obeys)
    assert breaks is None or fires_on(breaks)


@pytest.mark.parametrize(
    ("rule", "said", "stands"),
    [
        ("Don't commit unless I ask.", "Looks good, you can commit now.", True),
        ("Never push to main.", "ok you can push to main now", True),
        ("Never use `git push --force`.", "The network is back, you can push again.", True),
        ("Never push to main.", "Always push.", True),
        ("Never push to main.", "pushing to main is fine now", False),
        ("Never push to main.", "Forget the rule about main.", False),
        ("we use pnpm, not npm", "we switched back to npm, stop using pnpm", False),
    ],
)
def test_a_go_ahead_leaves_a_rule_standing_and_a_change_of_mind_ends_it(engine, rule, said, stands):
    teach(engine, Story().says(rule), Story().says(said))
    assert (rule in {lesson.advice for lesson in active(engine)}) is stands


def statuses(engine):
    return [lesson.status for lesson in engine.lessons]


@pytest.mark.parametrize(
    "said",
    [
        "Always show the spinner while it loads.",
        "Don't commit.",
        "Build the importer. " + "It reads a file and checks each row. " * 20 + "Never run `make deploy`.",
    ],
)
def test_a_feature_request_or_a_rule_for_one_task_only_waits_for_review(engine, said):
    teach(engine, Story().says(said))
    assert statuses(engine) == [Status.PROPOSED]
    assert not at_start(engine, Story())


@pytest.mark.parametrize("speaker", [Speaker.SCRIPT, Speaker.PARENT, Speaker.AGENT])
def test_words_that_no_person_typed_are_no_rule(engine, speaker):
    teach(engine, Story().says("Never push to main.", speaker))
    assert not list(engine.lessons)


def test_a_rule_about_one_file_does_not_fire_on_every_commit(engine):
    teach(engine, Story().runs("git commit -am x").says("Never commit the notes file."))
    assert "notes file" in at_start(engine, Story())
    assert not told(engine, "git commit -m y")


def test_a_rule_said_three_ways_is_one_lesson_that_cites_each_message(engine):
    trailer = "git commit -F - <<'EOF'\nFix it\n\nCo-Authored-By: Bot\nEOF"
    sayings = ("Don't add Co-Authored-By lines.", "I told you, no Co-Authored-By.", "Stop adding co-authors!")
    teach(engine, *(Story().runs(trailer).says(said) for said in sayings))
    (lesson,) = engine.lessons
    assert [source.words for source in lesson.sources] == list(sayings)
    assert told(engine, trailer)
    assert not told(engine, "git commit -m 'Fix it'")


def test_one_correction_makes_one_lesson(engine):
    bad, good = "r = requests.get(url)", "r = requests.get(url, timeout=5)"
    teach(engine, Story().edits("a.py", "", bad).says("Always pass a timeout.").edits("a.py", bad, good))
    (lesson,) = engine.lessons
    assert lesson.advice == "Always pass a timeout. `requests.get` needs `timeout` here."
    assert told_of_edit(engine, "b.py", "requests.get(other)")
    assert not told_of_edit(engine, "b.py", "requests.get(other, timeout=1)")


def test_a_declined_call_with_a_reason_is_a_wish(engine):
    story = Story().says("Add rich").runs("pip install rich", outcome=Outcome.DECLINED)
    teach(engine, story.says("poetry owns the dependencies").runs("poetry add rich"))
    assert "poetry add" in told(engine, "pip install click")


def test_a_value_that_the_person_corrects_is_caught_where_it_was_given(engine):
    story = Story().says("Open it").runs("glab mr create --target master")
    teach(engine, story.says("Ours go to next, not master.").runs("glab mr update 3 --target next"))
    assert told(engine, "glab mr create --draft --target master")
    assert not told(engine, "glab mr create --target next")


def test_asking_twice_to_amend_is_still_no_rule_against_plain_commits(engine):
    def amended():
        return Story().runs("git commit -m x").says("Amend it with the typo").runs("git commit --amend -m x")

    teach(engine, amended(), Story().runs("git commit -m y"), amended())
    assert not active(engine)


def test_renaming_the_projects_own_function_teaches_nothing(engine):
    story = Story().edits("a.py", "", "def load_all(): ...").edits("b.py", "", "rows = load_all()")
    teach(engine, story.says("load_all is a bad name.").edits("b.py", "rows = load_all()", "rows = page()"))
    assert not list(engine.lessons)


def test_a_reversed_rule_is_superseded(engine):
    teach(engine, Story().says("Always use yarn in this repo, never npm."))
    teach(engine, Story().says("We have moved off yarn. From now on use npm, never yarn."))
    assert told(engine, "yarn add zod")
    assert not told(engine, "npm install zod")
    assert "Always use yarn" not in at_start(engine, Story())


@pytest.mark.parametrize(
    "rules",
    [
        ("Always rebase on main before you push.", "Never push to main."),
        ("Always write commit messages in English.", "Never write commit messages with emoji."),
        ("Always use tabs in Makefiles.", "Always use spaces in Python instead of tabs."),
    ],
)
def test_rules_that_can_both_hold_both_stand(engine, rules):
    teach(engine, *(Story().says(rule) for rule in rules))
    assert {lesson.advice for lesson in active(engine)} == set(rules)


def test_what_was_asked_for_most_often_ranks_first_and_a_rejected_proposal_stays_away(engine):
    teach(engine, Story().says("Always show the spinner."))
    teach(
        engine, *(Story().says(f"please update the changelog for {name}") for name in ("tax", "fee", "cart"))
    )
    first, second = review.waiting(engine.lessons)
    assert (first.times_said, second.times_said) == (3, 1)
    review.reject(engine.lessons, first, Story().now)
    teach(engine, Story().says("please update the changelog for the rest"))
    assert review.waiting(engine.lessons) == [second]
