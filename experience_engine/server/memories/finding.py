"""Searches and lists a namespace's cases and skills, in the shapes that EverOS clients expect."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from experience_engine.engine import Engine
from experience_engine.providers import ProviderError
from experience_engine.search.finder import LONGEST_QUERY, PATIENCE
from experience_engine.server.memories.asks import Get, Search
from experience_engine.server.memories.filters import Selection, group_of, session_id_of
from experience_engine.skills.extraction import SESSIONS_NEEDED
from experience_engine.skills.records import Case, Skill, Standing
from experience_engine.skills.requests import cues_of

Json = dict[str, Any]

_TOP = 10
_RADIUS = 0.25
_WORDS_FROM = 0.3
"""The share of a query's words that is enough by itself in a hybrid search."""
_REQUESTS_OF_A_SKILL = 10
_NO_MODEL = "A vector search needs an embedding model. Run `experience doctor`, or search by keyword."


def search(engine: Engine, ask: Search) -> Json:
    memory = None
    if "agent_memory" in ask.memory_types:
        cases, skills = _selected(engine, ask.filters)
        validated = [it for it in skills if it.standing is Standing.VALIDATED]
        memory = {"cases": _best(engine, ask, cases), "skills": _best(engine, ask, validated)}
    query = {"text": ask.query, "method": ask.method, "filters_applied": ask.filters.given}
    others: Json = {"episodes": [], "profiles": [], "raw_messages": [], "original_data": None}
    return {"agent_memory": memory, "query": query, **others}


def get(engine: Engine, ask: Get) -> Json:
    cases, skills = _selected(engine, ask.filters)
    live = [it for it in skills if it.standing is not Standing.RETIRED]
    kinds: dict[str, Sequence[Case | Skill]] = {"agent_case": cases, "agent_skill": live}

    def rank(item: Json) -> tuple[object, str, str]:
        number = item.get(ask.rank_by)
        return number if isinstance(number, float) else 0, item["timestamp"], item["id"]

    items = sorted(map(_item, kinds.get(ask.memory_type, ())), key=rank, reverse=ask.rank_order == "desc")
    page = items[(ask.page - 1) * ask.page_size : ask.page * ask.page_size]
    lists = {f"{kind}s": page if kind == ask.memory_type else [] for kind in kinds}
    return {**lists, "episodes": [], "profiles": [], "total_count": len(items), "count": len(page)}


def _selected(engine: Engine, filters: Selection) -> tuple[list[Case], list[Skill]]:
    """A skill passes the filters if one of its cases does."""
    namespaces = filter(filters.names, {it.project for it in engine.cases})
    cases = [it for name in namespaces for it in engine.cases.of_project(name) if filters.passes(it)]
    return cases, list(filter(None, map(engine.skills.get, {it.cluster for it in cases})))


def _best(engine: Engine, ask: Search, records: Sequence[Case | Skill]) -> list[Json]:
    query, keys = ask.query[:LONGEST_QUERY], [_keys(engine, it) for it in records]
    asked = set() if ask.method == "vector" else set(cues_of(query))
    texts = [] if ask.method == "keyword" else list({text for own in keys for text in own})
    cosines = dict(zip(texts, engine.finder.closeness(query, texts, PATIENCE), strict=False)) if texts else {}
    if ask.method == "vector" and texts and not cosines:
        raise ProviderError(engine.finder.trouble or _NO_MODEL)
    found = []
    for record, own in zip(records, keys, strict=True):
        body = record.content if isinstance(record, Skill) else f"{record.insight} {' '.join(record.actions)}"
        share = len(asked.intersection(cues_of(" ".join((*own, body))))) / len(asked) if asked else 0.0
        cosine = min(max(0.0, *(cosines.get(text, 0.0) for text in own)), 1.0)
        if not cosines:
            fits = share > 0
        elif ask.radius is None:
            fits = cosine >= _RADIUS or share >= _WORDS_FROM
        else:
            fits = cosine >= ask.radius
        if fits:
            found.append((round(1 - (1 - 0.7 * share) * (1 - cosine), 3), record.id, record))
    top = sorted(found, reverse=True)[: _TOP if ask.top_k < 0 else ask.top_k]
    return [_item(record) | {"score": score} for score, _, record in top]


def _keys(engine: Engine, record: Case | Skill) -> list[str]:
    """A query is a way of asking, so it is compared with how the task was asked for."""
    if isinstance(record, Case):
        return [record.intent]
    members = filter(None, map(engine.cases.get, record.cases[-_REQUESTS_OF_A_SKILL:]))
    return [record.name, *(it.intent for it in members)]


def _item(record: Case | Skill) -> Json:
    at = record.at if isinstance(record, Case) else record.updated_at
    common = {
        "id": record.id,
        "user_id": record.project,
        "group_id": group_of(record.project),
        "timestamp": datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds"),
    }
    if isinstance(record, Case):
        return common | {
            "session_id": session_id_of(record.session),
            "task_intent": record.intent,
            "approach": record.approach,
            "key_insight": record.insight,
            "quality_score": record.quality,
            "parent_type": "session",
            "parent_id": session_id_of(record.session),
        }
    return common | {
        "cluster_id": record.id,
        "name": record.name,
        "description": record.description,
        "content": record.content,
        "confidence": record.confidence,
        # Clients take 0.6 as the bar for search, which here is reached on validation.
        "maturity_score": round(min(0.6 * record.sessions / SESSIONS_NEEDED, 1.0), 2),
        "source_case_ids": record.cases,
    }
