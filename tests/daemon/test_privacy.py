"""What never reaches a file of ours, and what leaves them for good."""

import stat

from experience_engine.core.events import Call, CallKind, Outcome, Project
from experience_engine.core.moments import Ask, Moment
from experience_engine.exchange import archive
from tests.core.test_secret_forms import SURE_PLACES
from tests.support.asking import wrong_tool
from tests.support.secrets import SECRETS
from tests.support.story import Story


def holders(xp, text):
    return [path.name for path, content in xp.files().items() if text.encode() in content]


def test_a_secret_in_a_prompt_a_command_an_edit_or_output_reaches_no_file_or_export(xp):
    texts = [template.format(secret) for template, secret in SECRETS.values()]
    stories = [
        Story(xp.project)
        .says(f"Always deploy with {text}")
        .fails(f"ship{number} --soon\n{text}", f"Error: unknown flag: --soon {text}")
        .runs(f"ship{number}\n{text}", text)
        .edits("a.py", "", text)
        .replies(f"Done with {text}")
        for number, text in enumerate(texts)
    ]
    assert xp.learn(*stories)["lessons"] >= 20
    for number, text in enumerate(texts):
        assert xp.before(f"ship{number} --soon\n{text}")
        xp.call("remember", text=f"Rule {number}: {text}"[:1000])
    exported = xp.run("export").stdout
    xp.run("stop")
    assert holders(xp, "ship7")
    for kind, (_, secret) in SECRETS.items():
        assert holders(xp, secret) == [], kind
        assert secret not in exported, kind


def test_a_plain_password_is_kept_by_no_part_of_the_engine_from_a_transcript_or_a_hook(engine):
    forms = SURE_PLACES.strip().split("\n")
    words = [f"marmalade{chr(97 + number // 26)}{chr(97 + number % 26)}x" for number in range(len(forms))]
    for form, word in zip(forms, words, strict=True):
        line, project = form.replace("¶", "\n").replace("«»", word), Project(word[9:], "/shop")
        story = (
            Story()
            .says("Deploy it")
            .fails(f"{line} --stat", "unknown flag: --stat")
            .runs(line)
            .replies("Done.")
        )
        engine.observe(story.batch, project)
        call = Call("live", 1.0, CallKind.SHELL, "Bash", command=f"{line} --stat", outcome=Outcome.WORKED)
        for moment in (Moment.BEFORE_CALL, Moment.AFTER_CALL):
            engine.advise(Ask(moment, Story().session, call), project, story.events[-1].at + 60)
    assert len(engine.ledger) > 10
    stored = archive.dump(engine.store, 0)
    assert {
        form: line[:24] for form, word in zip(forms, words, strict=True) for line in stored if word in line
    } == {}


def test_our_files_are_private(xp):
    xp.learn(wrong_tool(root=xp.project))
    for path in (
        xp.home.folder,
        xp.home.database,
        xp.home.token_file,
        xp.home.log_file,
        xp.home.socket.parent,
    ):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_purging_a_lesson_leaves_no_trace_and_the_same_history_does_not_bring_it_back(xp):
    story = (
        Story(xp.project).fails("helm list --zanzibar", "Error: unknown flag: --zanzibar").runs("helm list")
    )
    xp.learn(story, wrong_tool(root=xp.project))
    assert xp.before("helm list --zanzibar")
    (id,) = (it["id"] for it in xp.json("list") if "zanzibar" in it["advice"])
    xp.run("forget", "--purge", id)
    xp.learn(story)
    assert holders(xp, "zanzibar") == []
    assert len(xp.json("list")) == 1


def test_purging_a_project_erases_it_and_no_other(xp):
    xp.learn(wrong_tool("zanzibar", root="/home/dev/quux"))
    xp.run("remember", "Always be brief.")
    xp.run("forget", "--purge", "--project", "quux")
    assert holders(xp, "zanzibar") == holders(xp, "quux") == []
    assert len(xp.json("list")) == 1


def test_terminal_escapes_in_a_transcript_are_not_printed(xp):
    xp.learn(
        Story(xp.project).fails("helm list --wide", "Error: unknown flag: --wide \x1b]0;title\x07\x1b[2J")
    )
    (lesson,) = xp.json("list")
    assert "\x1b" not in xp.run("list").stdout + xp.run("show", lesson["id"]).stdout
