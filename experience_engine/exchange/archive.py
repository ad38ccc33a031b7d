"""A whole store as JSON Lines. It goes by the store's own list of kinds, so it knows none of them."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, ValidationError

from experience_engine.core.errors import ExperienceError
from experience_engine.core.records import Record
from experience_engine.exchange.principles import timestamp
from experience_engine.storage.merge import merge
from experience_engine.storage.redaction import redact_body
from experience_engine.storage.store import Store

FORMAT = "experience-engine"
VERSION = 1
_DERIVED = frozenset({"vector"})
"""Embeddings are made again by whichever model the other store uses."""


class _Header(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: Literal["experience-engine"]
    version: int
    records: int | None = None


@dataclass(slots=True)
class Loaded:
    added: Counter[str] = field(default_factory=Counter)
    """By kind."""
    known: int = 0
    left_out: set[str] = field(default_factory=set)
    """The projects that this store may not hold."""


def dump(store: Store, now: float, project: str = "") -> list[str]:
    """Writes the store, or one project's records. The caller is the writer, so they are of one moment."""
    lines = [orjson.dumps(entry).decode() for entry in _entries(store, project)]
    if project and not lines:
        raise ExperienceError(f"Nothing is stored for {project!r}. `experience list` shows the projects.")
    header = {"format": FORMAT, "version": VERSION, "exported_at": timestamp(now), "records": len(lines)}
    return [orjson.dumps(header).decode(), *lines]


def load(store: Store, text: str, allows: Callable[[str], bool]) -> Loaded:
    """Adds to what the store holds. Every line is checked before the first is stored."""
    records, values = _parse(store, text)
    loaded, kept = Loaded(), set()
    projects = {record.project for _, record in records}
    loaded.left_out = {project for project in projects if project and not allows(project)}
    for name, record in records:
        if record.project in loaded.left_out:
            continue
        kept.add(record.id)
        kind = store.kinds[name]
        if (ours := kind.record_set.get(record.id)) is None:
            kind.record_set.put(record)
            loaded.added[name] += 1
            continue
        loaded.known += 1
        if ours != record and (joined := merge(None, ours, record, kind.unite)) != ours:
            kind.record_set.put(joined)
    _load_values(store, values, kept, loaded)
    return loaded


def _load_values(store: Store, values: dict[str, dict[str, bytes]], kept: set[str], loaded: Loaded) -> None:
    for name, given in values.items():
        # A value does not say which project it is from, except by having a record's id.
        wanted = given.keys() & kept if loaded.left_out else set(given)
        new = wanted - store.blob_stores[name].ids()
        store.blob_stores[name].put_many({id: given[id] for id in new})
        loaded.added.update([name] * len(new))
        loaded.known += len(wanted) - len(new)


def _entries(store: Store, project: str) -> Iterator[dict[str, Any]]:
    written = set()
    for name, kind in sorted(store.kinds.items()):
        records = (record for record in kind.record_set if project in ("", record.project))
        for record in sorted(records, key=lambda record: record.id):
            written.add(record.id)
            yield {"kind": name, "record": orjson.Fragment(kind.codec.dump_json(record))}
    for name in sorted(store.blob_stores.keys() - _DERIVED):
        blob_store = store.blob_stores[name]
        ids = blob_store.ids() & written if project else blob_store.ids()
        for id, value in sorted(blob_store.get_many(ids).items()):
            yield {"kind": name, "id": id, "base64": base64.b64encode(value).decode()}


def _parse(store: Store, text: str) -> tuple[list[tuple[str, Record]], dict[str, dict[str, bytes]]]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    expected = _header(lines[0][1] if lines else "").records
    records: list[tuple[str, Record]] = []
    values: dict[str, dict[str, bytes]] = {}
    for number, line in lines[1:]:
        try:
            entry = orjson.loads(line)
            name = entry["kind"]
            if name not in (store.kinds if "record" in entry else store.blob_stores):
                raise _bad(number, f"this version knows no kind {name!r}", "Upgrade Experience Engine")
            if "record" in entry:
                body = redact_body(orjson.dumps(entry["record"]))  # an earlier version knew fewer secrets
                records.append((name, store.kinds[name].codec.validate_json(body)))
            else:
                value = base64.b64decode(entry["base64"], validate=True)
                values.setdefault(name, {})[str(entry["id"])] = value
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise _bad(number, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        except orjson.JSONDecodeError:
            raise _bad(number, "it is not JSON") from None
        except (LookupError, TypeError, ValueError):
            raise _bad(number, "it needs `kind` with `record`, or with `id` and `base64`") from None
    if expected not in (None, len(lines) - 1):
        raise ExperienceError(
            f"Nothing was imported: the first line promises {expected:,} records, and {len(lines) - 1:,} "
            "follow. Copy the file again or, if you changed it on purpose, take `records` out of that line."
        )
    return records, values


def _header(line: str) -> _Header:
    try:
        header = _Header.model_validate_json(line)
    except ValidationError:
        raise ExperienceError(
            "That is neither a lesson from `experience share` (one JSON object) nor a store from "
            "`experience export` (JSON Lines, its header first). For the Node engine, use --from-node."
        ) from None
    if header.version > VERSION:
        raise ExperienceError(f"That export is of format {header.version}. Upgrade Experience Engine.")
    return header


def _bad(number: int, cause: str, remedy: str = "Correct the line, or export again") -> ExperienceError:
    return ExperienceError(f"Nothing was imported. Line {number:,}: {cause}. {remedy}.")
