"""Each way of mending a line gives a trigger that catches a variant and spares a near miss."""

import pytest

from tests.support.asking import active, broken_edit, teach, told_of_edit
from tests.support.story import Story

# The file, the bad lines and their fix; then a variant, and a near miss.
REWRITES = {
    "a keyword, by its signs": (
        "a.py", "keep = rows[(a > 1) or (b > 1)]", "keep = rows[(a > 1) | (b > 1)]",
        "x = df[(c < 2) or (d < 2)]", "name = given or default",
    ),
    "a member, not a function": (
        "a.py", "text = node.json()", "text = node.dump_text()", "send(other.json())", "data = json(raw)",
    ),
    "a call with a keyword": (
        "a.js", "xs.filter(async (x) => ok(x))", "pFilter(xs, (x) => ok(x))",
        "ys.filter(async (y) => y.up)", "ys.filter((y) => y.up)",
    ),
    "a chain inside a call": (
        "a.ts", "const n = parseInt(import_meta.vars.SIZE)", "const n = settings.SIZE",
        "const host = import_meta.vars.HOST", "const n = parseInt(text)",
    ),
    "an option": (
        "flags.mk", "CFLAGS += -O2 -fomit-frame-pointer", "CFLAGS += -O2",
        "LDFLAGS += -fomit-frame-pointer", "CFLAGS += -fno-omit-frame-pointer",
    ),
    "any number": ("a.yml", "version: 3", 'version: "3"', "version: 11", 'version: "11"'),
    "a link in a chain": (
        "a.py", "for u in User.objects.all():", "for u in User.objects.select_related().all():",
        "names = User.objects.active().all()", "Tag.objects.all()",
    ),
    "an operator": (
        "a.kt", "val same = left === parse(s)", "val same = left.contentEquals(parse(s))",
        "if (other === parse(t)) go()", "val v = parse(t)",
    ),
    "a guard": (
        "a.js", "await load()\nrender(view)", "await load()\nif (closed) return\nrender(view)",
        "await save()\nrender(page)", "render(page)",
    ),
    "a factor that was in reach": (
        "a.lua", "function step(dt)\n  height = height + lift",
        "function step(dt)\n  height = height + lift * dt",
        "function fall(dt)\n  height = height + drop", "function fall(dt)\n  height = height + drop * dt",
    ),
    "a sign in a string": (
        "a.c", 'printf("size %d", n);', 'printf("size %u", n);',
        'printf("%d rows", m);', 'printf("%u rows", m);',
    ),
    "a number without its unit": (
        "a.go", "wait(ctx, 3)", "wait(ctx, 3*time.Minute)", "wait(other, 10)", "wait(ctx, limit)",
    ),
    "a bare string": (
        "a.py", 'tree.locate("a/b")', 'tree.locate(Route("a/b"))', 'root.locate("c")', "root.locate(route)",
    ),
    "a line that needed two around it": (
        "a.c", "queue.size += 1;", "take(&m);\nqueue.size += 1;\ngive(&m);", "queue.size -= 2;", "n += 1;",
    ),
    "any colour": ("a.css", "fill: #a1b2c3;", "fill: var(--ink);", "stroke: #fff;", "#main { fill: none }"),
    "nothing more general": (
        "a.py", "q.keep(a is None)", "q.keep(a.is_(None))", "r.keep(b is None)", "if a is None: stop()",
    ),
    "a result thrown away": (
        "a.py", "text.strip()", "return text.strip()", "name.strip()", "name = name.strip()",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("path", "bad", "good", "variant", "near_miss"), REWRITES.values(), ids=REWRITES)
def test_a_variant_is_caught_and_a_near_miss_is_not(engine, path, bad, good, variant, near_miss):
    teach(engine, broken_edit(path, bad, good))
    assert told_of_edit(engine, path, variant)
    assert not told_of_edit(engine, path, good)
    assert not told_of_edit(engine, path, near_miss)


def corrected(said, bad, good, path="ui/card.js"):
    return Story().says("Finish the card").edits(path, "", bad).says(said).edits(path, bad, good)


def test_the_folder_where_a_thing_belongs_is_exempt(engine):
    teach(engine, corrected("Only net/client may go to the wire.", "r = fetchJson(u)", "r = api.load(u)"))
    assert told_of_edit(engine, "ui/list.js", "fetchJson(other)")
    assert not told_of_edit(engine, "net/client/get.js", "fetchJson(other)")


def test_a_written_out_string_is_caught_whatever_it_says(engine):
    teach(engine, corrected("Labels go through translate.", 'label("Add card")', "label(translate(key))"))
    assert told_of_edit(engine, "ui/b.js", 'label("Remove")')
    assert not told_of_edit(engine, "ui/b.js", "label(title)")


def test_where_the_person_asks_for_a_new_file_only_changes_to_old_ones_are_caught(engine):
    story = Story().says("Widen it").edits("db/m_01.sql", "a int", "a bigint")
    teach(engine, story.says("All of db/m_* has run. Write a new one.").runs("git restore db/m_01.sql"))
    assert told_of_edit(engine, "db/m_02.sql", "b text", old="b char")
    assert not told_of_edit(engine, "db/m_03.sql", "alter table t")


@pytest.mark.parametrize(
    ("said", "bad", "good"),
    [
        ("On second thoughts thirty is too long.", "WAIT = 30", "WAIT = 10"),
        (
            "The docs have moved to the other host.",
            'open("https://old.test/x")',
            'open("https://new.test/x")',
        ),
        ("I also want the weekday shown there.", "s = shortDate(d)", "s = longDate(d)"),
        ("That is the other one of the two.", "rows = leftStore.load()", "rows = rightStore.load()"),
    ],
)
def test_a_new_decision_is_no_mistake(engine, said, bad, good):
    teach(engine, corrected(said, bad, good))
    assert not active(engine)


def test_a_failure_reverses_the_fix_that_an_earlier_one_taught(engine):
    teach(engine, broken_edit("a.js", "s = buf.toBase64()", "s = buf.encodeOld()"))
    teach(engine, broken_edit("b.js", "t = raw.encodeOld()", "t = raw.toBase64()"))
    assert "toBase64" in told_of_edit(engine, "c.js", "x.encodeOld()")
    assert not told_of_edit(engine, "c.js", "x.toBase64()")


def test_advice_quotes_the_cause_and_not_the_tally(engine):
    error = "E   KeyError: 'total'\n1 failed, 3 passed in 0.2s"
    teach(engine, broken_edit("a.py", "n = load_raw(p)", "n = load_checked(p)", error=error))
    assert "KeyError: 'total'" in told_of_edit(engine, "b.py", "load_raw(q)")
