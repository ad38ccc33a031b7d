"""Following files as they grow, break and are replaced, and finding them."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from experience_engine.core.errors import ExperienceError
from experience_engine.hosts import find_transcripts, open_text, open_transcript, readers, records
from experience_engine.hosts.readers import zstd
from tests.hosts.support import (
    FIXTURES,
    as_lines,
    calls_in,
    claude_call,
    copy_of,
    events_of,
    read_all,
    read_records,
)

LINE_FORMATS = ["claude/scenario", "codex/scenario", "gemini/scenario"]


def calls(*ids):
    return as_lines(record for call_id in ids for record in claude_call(call_id))


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def ids(reader):
    return [event.id for event in events_of(reader)]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "s.jsonl").write_text(calls("a"))
    return tmp_path / "s.jsonl"


def test_an_unfinished_line_is_read_once_it_is_complete(path):
    reader = open_transcript(path)
    append(path, calls("b")[:-20])
    assert ids(reader) == ["a"]
    assert reader.offset == len(calls("a"))

    append(path, calls("b")[-20:])
    assert ids(reader) == ["b"]
    assert (reader.offset, reader.skipped) == (path.stat().st_size, 0)


def test_a_last_line_needs_no_line_break(path):
    path.write_text(calls("a").rstrip())
    reader = open_transcript(path)
    assert ids(reader) == ["a"]

    append(path, "\n" + calls("b"))
    assert ids(open_transcript(path, reader.offset)) == ids(reader) == ["b"]
    assert reader.skipped == 0


def test_resuming_reads_only_the_opening_and_what_is_new(path, monkeypatch):
    path.write_text(calls(*map(str, range(500))))
    offset = path.stat().st_size
    append(path, calls("new"))
    decoded, decode = [], records.decode
    monkeypatch.setattr(records, "decode", lambda line: decoded.append(line) or decode(line))

    assert ids(open_transcript(path, offset)) == ["new"]
    assert len(decoded) < 10


@pytest.mark.parametrize("content", [[], ["b"], ["longer", "c"]])
def test_a_file_that_is_cut_short_or_rewritten_is_read_again(content, path):
    path.write_text(calls("a", "z"))
    reader = open_transcript(path)
    assert ids(reader) == ["a", "z"]
    offset = reader.offset

    path.write_text(calls(*content))
    assert ids(reader) == content
    if content:
        assert ids(open_transcript(path, offset)) == content


def test_a_file_that_is_moved_away_and_replaced_is_read_again(path):
    reader = open_transcript(path)
    assert ids(reader) == ["a"]
    path.rename(path.with_name("moved.jsonl"))
    assert ids(reader) == []

    path.write_text(calls("b"))
    assert ids(reader) == ["b"]


def test_batches_are_bounded_and_a_read_that_is_given_up_loses_nothing(path):
    wanted = [str(number) for number in range(600)]
    path.write_text(calls(*wanted))
    reader = open_transcript(path)
    reading = reader.read()
    assert len(next(reading).events) == 250
    reading.close()

    assert ids(reader) == wanted


@pytest.mark.parametrize("sample", LINE_FORMATS)
@pytest.mark.parametrize(
    "line",
    [b'{"type": "user", "mess', b"\xff\x00\xfe", b"[1]", b'{"a": 1}', b'{"type": "new"}', b'{"a":' * 100_000],
    ids=["cut", "binary", "list", "untyped", "unknown", "deep"],
)
def test_a_bad_line_is_skipped_and_counted(sample, line, tmp_path):
    (path,) = copy_of(sample, tmp_path)
    expected, lines = events_of(open_transcript(path)), path.read_bytes().splitlines()
    path.write_bytes(b"\n".join([line, *lines[:20], line, *lines[20:], b""]))

    reader = open_transcript(path)
    assert (events_of(reader), reader.skipped) == (expected, 2)


@pytest.mark.parametrize(
    ("sample", "kind"), list(zip(LINE_FORMATS, ["assistant", "CommandExecution", "gemini"], strict=True))
)
def test_calls_under_a_new_name_are_counted_and_not_lost_in_silence(sample, kind, tmp_path):
    (path,) = copy_of(sample, tmp_path)
    text = path.read_text()
    path.write_text(text.replace(f'"type":"{kind}"', '"type":"renamed"'))

    reader = open_transcript(path)
    events_of(reader)
    assert reader.skipped == text.count(f'"type":"{kind}"') > 0


@pytest.mark.parametrize("sample", [*LINE_FORMATS, "gemini/old-0.38.2"])
def test_a_transcript_saved_on_windows_under_any_name_reads_the_same(sample, tmp_path):
    (path,) = copy_of(sample, tmp_path)
    copy = path.with_name("notes.txt")
    copy.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))

    assert read_all(find_transcripts([copy])) == read_all([path])
    assert [event.id for event in events_of(open_text(copy.read_text()))] == ids(open_transcript(path))


@pytest.mark.parametrize("odd", [rb'"half \ud83d"', b'"\xff"', b"NaN", b"-Infinity", b"9" * 30])
def test_a_value_that_strict_json_forbids_does_not_cost_its_line(odd, path):
    path.write_bytes(calls("a").encode().replace(b'"is_error"', b'"odd": ' + odd + b', "is_error"'))
    assert ids(open_transcript(path)) == ["a"]


def test_a_line_past_the_limit_is_skipped_and_the_next_is_read(path):
    append(path, as_lines(claude_call("huge", "x" * records.LONGEST_LINE)) + calls("b"))
    reader = open_transcript(path)
    assert (ids(reader), reader.skipped) == (["a", "b"], 1)


def test_long_output_keeps_its_head_and_tail_and_no_half_words():
    output = "first " + "word1234 " * 50_000 + "last"
    (call,) = calls_in(read_records(*claude_call("a", output)))
    assert len(call.output) < 4010
    assert set(call.output.split()) == {"first", "word1234", "…", "last"}


def test_a_document_is_read_again_when_it_changes_and_as_far_as_it_goes(tmp_path):
    (path,) = copy_of("gemini/old-0.38.2", tmp_path)
    whole, expected = path.read_bytes(), ids(open_transcript(path))
    path.write_bytes(whole[: len(whole) // 2])
    reader = open_transcript(path)
    half = ids(reader)
    assert (half, reader.skipped) == (expected[: len(half)], 1)
    assert half

    path.write_bytes(whole)
    assert (ids(reader), reader.skipped) == (expected, 0)
    assert ids(open_transcript(path, reader.offset)) == []


def test_a_document_past_the_limit_is_not_loaded(tmp_path):
    (path,) = copy_of("gemini/old-0.38.2", tmp_path)
    reader = open_transcript(path)
    os.truncate(path, readers.LARGEST_DOCUMENT + 1)
    assert (ids(reader), reader.skipped) == ([], 1)


def test_a_damaged_archive_gives_what_comes_before_the_damage(tmp_path):
    path = tmp_path / "s.jsonl.zst"
    path.write_bytes(zstd.compress(calls(*map(str, range(100))).encode()) + b"not an archive")
    reader = open_transcript(path)
    assert ids(reader)[:2] == ["0", "1"]
    assert reader.skipped == 1


def test_opencode_is_followed_as_it_changes_rows_in_place(tmp_path):
    (path,) = copy_of("opencode/scenario", tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        part, done = database.execute("SELECT id, data FROM part WHERE data LIKE '%one-line%'").fetchone()
        (latest,) = database.execute("SELECT max(time_updated) FROM part").fetchone()
        change = "UPDATE part SET data = ?, time_updated = ? WHERE id = ?"
        database.execute(change, (done.replace('"completed"', '"running"'), latest + 60_000, part))
        reader, call_id = open_transcript(path), json.loads(done)["callID"]
        assert call_id not in ids(reader)
        offset = reader.offset

        database.execute(change, (done, latest + 61_000, part))
        assert ids(reader) == ids(open_transcript(path, offset)) == [call_id]

        database.execute(change, ("{broken", latest + 62_000, part))
        assert (ids(reader), reader.skipped) == ([], 1)


def test_reading_opencode_changes_nothing_in_its_folder(tmp_path):
    (path,) = copy_of("opencode/scenario", tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert read_all([path])
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_only_transcripts_are_found_and_each_once(path, tmp_path):
    (tmp_path / "package.json").write_text('{"name": "shop", "type": "module"}')
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "other.db").write_text("no database")
    (tmp_path / "link.jsonl").symlink_to(path)
    (tmp_path / "dead.jsonl").symlink_to(tmp_path / "gone")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jsonl")
    assert find_transcripts([tmp_path, path]) == [path.resolve()]


def test_a_path_without_a_transcript_is_an_error_that_says_so(tmp_path):
    with pytest.raises(ExperienceError, match="absent does not exist"):
        find_transcripts([tmp_path / "absent"])
    for path in (tmp_path, FIXTURES / "claude" / "hooks.json"):
        with pytest.raises(ExperienceError, match="holds no transcript"):
            find_transcripts([path])
    assert open_text("The agent tried a singleton.") is None
