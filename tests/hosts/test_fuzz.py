"""Seeded random damage and random moments of reading, over what the real CLIs wrote."""

import copy
import json
import random
from dataclasses import asdict

import orjson
import pytest

from experience_engine.core.events import Call
from experience_engine.core.moments import Answer
from experience_engine.hosts import HOSTS, open_text, open_transcript, started_at
from tests.hosts.support import FIXTURES, as_lines, events_of, read_all

FILES = sorted(path for path in FIXTURES.rglob("*.jsonl") if path.stat().st_size > 1000)
ODD = [
    None,
    True,
    -1,
    1e300,
    10**30,
    "",
    "\0",
    "\ud83d",
    "x" * 5000,
    [],
    [None],
    [[]],
    ["x"],
    {},
    {"type": []},
]

each_file = pytest.mark.parametrize("sample", FILES, ids=lambda path: f"{path.relative_to(FIXTURES)}"[:24])


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged(record, chance):
    record = copy.deepcopy(record)
    outer, key = chance.choice(list(places(record)))
    if chance.random() < 0.2:
        del outer[key]
    else:
        outer[key] = copy.deepcopy(chance.choice(ODD))
    return record


def assert_well_formed(event):
    texts = [event.id]
    if isinstance(event, Call):
        texts += [event.tool, event.cwd, event.command, event.output, *event.paths, *event.arguments.values()]
        texts += [text for change in event.changes for text in (change.path, change.old, change.new)]
    else:
        texts.append(event.text)
    assert all(isinstance(text, str) for text in texts)
    assert 0 <= event.at < 1e11
    orjson.dumps(asdict(event))  # refuses half a surrogate pair and a huge number, as a database would


@each_file
@pytest.mark.parametrize("restarts", [False, True])
def test_reading_at_any_moments_gives_what_one_reading_gives(sample, restarts, tmp_path):
    chance, data, path = random.Random(sample.name), sample.read_bytes(), tmp_path / sample.name
    path.write_bytes(data)
    expected = {event.id: (session, event) for session, event in read_all([path])}
    path.write_bytes(b"")
    found, reader, written = {}, None, 0
    while written < len(data):
        with path.open("ab") as file:
            written += file.write(data[written : written + chance.randint(1, 300)])
        if restarts or reader is None:
            reader = open_transcript(path, reader.offset if reader else 0)
        for batch in reader.read() if reader else ():
            for event in batch.events:
                found.setdefault(event.id, (batch.session, event))
    assert found == expected


@each_file
def test_values_of_the_wrong_shape_never_crash_or_leak_into_events(sample):
    chance = random.Random(sample.name)
    records = [json.loads(line) for line in sample.read_text().splitlines()]
    events = []
    for _ in range(20):
        reader = open_text(
            as_lines(damaged(one, chance) if chance.random() < 0.5 else one for one in records)
        )
        events += events_of(reader) if reader else []
    assert events
    for event in events:
        assert_well_formed(event)


@pytest.mark.parametrize(
    "sample", ["claude/scenario", "codex/scenario", "gemini/scenario", "gemini/old-0.38.2"]
)
def test_damaged_bytes_never_crash(sample, tmp_path):
    chance, path, events = random.Random(sample), tmp_path / "s.jsonl", []
    original = next((FIXTURES / sample).rglob("*.json*")).read_bytes()
    for _ in range(50):
        data = bytearray(original)
        for _ in range(chance.randint(1, 8)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 40)] = chance.randbytes(chance.randint(0, 3))
        path.write_bytes(data)
        reader = open_transcript(path, chance.choice([0, chance.randrange(len(data))]))
        events += events_of(reader) if reader else []
        assert started_at(path) >= 0
    assert events
    for event in events:
        assert_well_formed(event)


@pytest.mark.parametrize("name", HOSTS)
def test_damaged_hook_payloads_never_crash(name):
    chance, host, calls = random.Random(name), HOSTS[name], []
    payloads = [
        one for path in sorted(FIXTURES.glob("*/hooks.json")) for one in json.loads(path.read_text()).values()
    ]
    for payload in payloads * 20:
        payload = json.loads(json.dumps(damaged(payload, chance)).replace("\\ud83d", "?"))
        json.dumps(host.format_answer(payload, Answer("[Experience] No.", refuses=True)))
        if (ask := host.parse_hook(payload, 1.0)) and ask.call:
            calls.append(ask.call)
    assert calls
    for call in calls:
        assert_well_formed(call)
