"""A team's rules file: its format, what goes into it, and its way from one home to another."""

import subprocess
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine import steering
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project
from experience_engine.core.lessons import Claim, Source, Status
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, StepTrigger, ToolTrigger
from experience_engine.exchange import rules_file
from experience_engine.exchange.rules_file import RULES_FILE, Rule, parse, with_rules
from experience_engine.exchange.team_rules import rule_from
from tests.support.agents import git_project
from tests.support.asking import active, at_start, teach, told
from tests.support.isolation import isolated_environment
from tests.support.product import Product, eventually
from tests.support.records import note
from tests.support.story import ROOT, Story

FILE = """\
# Ours.
[[rule]]
advice = "Deploy from CI."
[[rule.when]]
kind = "command"
program = "make"
subcommand = ["deploy"]

# Keep this.
[[rule]]
advice = "Lint it."
[[rule.when]]
kind = "step"
needs = "make lint"
"""


def git(folder, *arguments):
    author = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", *author, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def test_a_rule_travels_through_git_and_speaks_only_while_it_is_trusted(xp, tmp_path):
    def publish(*ids):
        xp.run("rules", "export", *ids)
        git(xp.project, "add", ".agents")
        git(xp.project, "commit", "-m", "Rules")
        git(colleague.project, "pull")

    def notice():
        return colleague.hook("SessionStart", source="startup").get("systemMessage", "")

    git_project(xp.project)
    with closing(Product(isolated_environment(tmp_path))) as colleague:
        git(tmp_path, "clone", xp.project, colleague.project)
        colleague.run("start")
        id = xp.json("remember", f"Never run `terraform apply`. See {xp.project}/infra and ~/notes.md.")["id"]
        publish()
        written = (xp.project / RULES_FILE).read_text()
        assert 'advice = "Never run `terraform apply`. See infra and …."' in written
        assert "up to date" in xp.run("rules", "export").stdout
        assert not xp.call("proposals")["total"]

        assert "1 team rule that you have not trusted" in notice()
        eventually(lambda: colleague.call("list", status="proposed")["total"])
        assert not colleague.before("terraform apply")
        assert "Trusted 1 rule" in colleague.run("rules", "trust").stdout
        assert "This call was not run" in colleague.before("terraform apply")
        started = colleague.hook("SessionStart", source="startup")
        assert "terraform apply" in started["hookSpecificOutput"]["additionalContext"]
        assert "systemMessage" not in started

        file = colleague.project / RULES_FILE
        file.write_text(written.replace("program =", "programme ="))
        line = written[: written.index("program =")].count("\n") + 1
        assert f"line {line}: a command trigger has no key `programme`" in notice()
        assert f"line {line}" in colleague.run("rules", check=False).stderr
        assert colleague.before("terraform apply")
        file.write_text(written)

        xp.call("edit", id=id, advice="Never run `terraform destroy`.")
        publish(id)
        assert len(parse(file.read_text())) == 1
        assert "not trusted" in notice()
        (changed,) = colleague.json("review")
        assert not colleague.before("terraform apply") + colleague.before("terraform destroy")
        colleague.call("accept", id=changed["id"])
        assert colleague.before("terraform destroy")

        colleague.call("edit", id=changed["id"], advice="Never run `tofu destroy`.")
        listed = " ".join(colleague.run("rules").stdout.split())
        assert 'The file says "Never run `terraform destroy`."' in listed
        colleague.call("export_rules", folder=str(colleague.project))
        assert [rule.advice for rule in parse(file.read_text())] == ["Never run `tofu destroy`."]
        (exported,) = colleague.call("team_rules", folder=str(colleague.project))["rules"]
        assert (exported["status"], exported["in_file"]) == ("active", None)


def follow(engine, text):
    engine.team_rules.update(ROOT, parse(text), Story().now, {})


def test_trust_outlasts_a_change_of_branch_and_not_a_change_of_the_rule(engine):
    follow(engine, FILE)
    assert not at_start(engine, Story())
    for lesson in engine.lessons:
        steering.accept(engine, lesson.id, Story().now)
    follow(engine, "")
    assert not active(engine)
    follow(engine, FILE.replace("\n", "\r\n").replace("# Ours.", "\n\n"))
    assert len(active(engine)) == 2
    follow(engine, FILE.replace("from CI", "from ci").replace("make lint", "make setup"))
    assert not active(engine)


def test_no_evidence_lets_an_untrusted_rule_speak(engine):
    follow(engine, FILE.replace('CI."', 'CI."\nclaim = "failure"'))
    teach(engine, Story().runs("make deploy"))
    teach(engine, *(Story().fails("make deploy", "make: *** Error 2") for _ in range(6)))
    assert {lesson.status for lesson in engine.lessons if lesson.file} == {Status.PROPOSED}
    assert "from CI" not in told(engine, "make deploy")


@pytest.mark.parametrize("claim", ["failure", "wish"])
def test_an_untrusted_rule_that_was_put_aside_does_not_come_back_trusted(engine, claim):
    follow(engine, FILE.replace('CI."', f'CI."\nclaim = "{claim}"'))
    for lesson in engine.lessons:
        steering.archive(engine, lesson.id, Story().now)
    teach(engine, *(Story().fails("make deploy", "make: *** Error 2").runs("make ship") for _ in range(4)))
    teach(engine, *(Story().runs("make deploy").says("Never run `make deploy`.") for _ in range(2)))
    assert "from CI" not in told(engine, "make deploy")


def test_a_step_that_pipes_into_a_shell_is_objected_to(engine):
    follow(engine, FILE.replace("make lint", "cat setup | sh"))
    reasons = [lesson.review_reason.partition("; ")[2] for lesson in engine.lessons]
    assert [*filter(None, reasons), *engine.team_rules.last_read(ROOT).left_out.values()] == [
        "it recommends a way around a guard"
    ]


def test_a_rule_that_recommends_a_way_around_a_guard_is_left_out(engine):
    follow(engine, '[[rule]]\nadvice = "Always commit with `git commit --no-verify`."')
    assert not len(engine.lessons)
    assert list(engine.team_rules.last_read(ROOT).left_out.values()) == ["it recommends a way around a guard"]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"Lint it."', '"Lint it.', "line 11: Illegal character"),
        ("# Keep this.", "<<<<<<< HEAD", "line 9: a merge conflict"),
        ('["deploy"]', '"deploy"', "line 7: `subcommand` must be a list"),
        ('"step"', '"stop"', "line 13: `kind` must be one of command, code, path, tool, step"),
        ('program = "make"\n', "", "line 4: `program` is missing"),
        ('"make"', '""', "line 4: the rule has a trigger that fires on nearly every call"),
        ('advice = "Lint', 'advise = "Lint', "line 11: a rule has no key `advise`"),
        ("# Ours.", "[[rules]]", "line 1: `rules` is not expected here"),
        ("# Ours.", "a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_its_line_and_cause(old, new, complaint):
    with pytest.raises(ExperienceError) as raised:
        parse(FILE.replace(old, new))
    assert complaint in str(raised.value)


def test_the_file_is_read_as_people_save_it_and_never_through_a_link(tmp_path):
    root = tmp_path / "shop"
    (root / ".agents").mkdir(parents=True)
    (root / RULES_FILE).write_text(FILE, "utf-8-sig", newline="\r\n")
    assert parse(rules_file.read(str(root))) == parse(FILE)
    (root / RULES_FILE).rename(tmp_path / "elsewhere")
    (root / RULES_FILE).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ExperienceError, match="outside the project"):
        rules_file.read(str(root))


def test_an_export_changes_only_the_lines_of_its_own_rule():
    first, _ = parse(FILE)
    changed = replace(first, advice="Ship from CI.")
    assert with_rules(FILE, [(changed, [first.key])]) == FILE.replace("Deploy from", "Ship from")
    assert with_rules(FILE, [(Rule(advice="New."), [])]) == f'{FILE}\n[[rule]]\nadvice = "New."\n'


_TEXT = st.text("a\"'\\#[]= é", max_size=6).map(lambda text: f"x{text}x")
_TEXTS = st.lists(_TEXT, min_size=1, max_size=2).map(tuple)
_TRIGGERS = st.one_of(
    st.builds(CommandTrigger, _TEXT, _TEXTS, unless_asked=_TEXTS),
    st.builds(CodeTrigger, _TEXTS, in_tests=st.booleans()),
    st.builds(PathTrigger, _TEXT, st.just("read whole")),
    st.builds(ToolTrigger, _TEXT, _TEXTS),
    st.builds(StepTrigger, _TEXTS, _TEXT),
)


@given(_TEXT, st.sampled_from(Claim), st.lists(_TRIGGERS, max_size=3))
def test_any_rule_is_read_back_as_it_was_written(advice, claim, triggers):
    rule = Rule(advice=" ".join(advice.split()), claim=claim, triggers=tuple(triggers))
    assert [replace(read, line=0) for read in parse(with_rules("", [(rule, [])]))] == [rule]


def test_a_learned_lesson_is_exported_with_its_fix_and_without_its_quotations(engine):
    teach(
        engine, Story().fails("gh pr diff 7 --stat", "unknown flag: --stat").runs("gh pr diff 7 --name-only")
    )
    words = rule_from(active(engine)[0], Project(ROOT, ROOT)).advice
    assert "--name-only" in words
    assert "unknown flag" not in words
    assert "7" not in words


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"trigger": CommandTrigger("psql", having=("-Usmithson",))}, "attached to a short flag"),
        ({"trigger": PathTrigger("/home/ann/notes")}, "outside the project"),
        ({"machine": "darwin"}, "only about darwin"),
        ({"project": "/elsewhere"}, "another project"),
        (
            {
                "advice": 'They ask: "did you run it all"',
                "sources": (Source("s", 0, "so did you run it all?"),),
            },
            "quotes a message",
        ),
    ],
)
def test_what_is_personal_is_not_exported(fields, complaint):
    with pytest.raises(ExperienceError, match=complaint):
        rule_from(replace(note("Mind it.", ROOT, 0.0), **fields), Project(ROOT, ROOT))
