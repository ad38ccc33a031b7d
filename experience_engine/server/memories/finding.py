"""Searches and lists a namespace's cases and skills, in the shapes that EverOS clients expect."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from experience_engine.engine import Engine
from experience_engine.providers import ProviderError
from experience_engine.search.finder import LONGEST_QUERY, PATIENCE
from experience_engine.server.memories.bodies import Get, Search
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


def search(engine: Engine, body: Search) -> Json:
    memory = None
    if "agent_memory" in body.memory_types:
        cases, skills = _selected(engine, body.filters)
        validated = [skill for skill in skills if skill.standing is Standing.VALIDATED]
        memory = {"cases": _best(engine, body, cases), "skills": _best(engine, body, validated)}
    query = {"text": body.query, "method": body.method, "filters_applied": body.filters.given}
    others: Json = {"episodes": [], "profiles": [], "raw_messages": [], "original_data": None}
    return {"agent_memory": memory, "query": query, **others}


def get(engine: Engine, body: Get) -> Json:
    cases, skills = _selected(engine, body.filters)
    live = [skill for skill in skills if skill.standing is not Standing.RETIRED]
    kinds: dict[str, Sequence[Case | Skill]] = {"agent_case": cases, "agent_skill": live}

    def rank(item: Json) -> tuple[object, str, str]:
        number = item.get(body.rank_by)
        return number if isinstance(number, float) else 0, item["timestamp"], item["id"]

    items = sorted(map(_item, kinds.get(body.memory_type, ())), key=rank, reverse=body.rank_order == "desc")
    page = items[(body.page - 1) * body.page_size : body.page * body.page_size]
    lists = {f"{kind}s": page if kind == body.memory_type else [] for kind in kinds}
    return {**lists, "episodes": [], "profiles": [], "total_count": len(items), "count": len(page)}


def _selected(engine: Engine, filters: Selection) -> tuple[list[Case], list[Skill]]:
    """Applies the filters. A skill passes if one of its cases does."""
    namespaces = filter(filters.names, {case.project for case in engine.cases})
    cases = [case for name in namespaces for case in engine.cases.of_project(name) if filters.passes(case)]
    return cases, list(filter(None, map(engine.skills.get, {case.cluster for case in cases})))


def _best(engine: Engine, body: Search, records: Sequence[Case | Skill]) -> list[Json]:
    query = body.query[:LONGEST_QUERY]
    requests = [_requests_of(engine, record) for record in records]
    words = set() if body.method == "vector" else set(cues_of(query))
    cosines = _cosines(engine, query, list({text for own in requests for text in own}), body.method)
    found = []
    for record, own in zip(records, requests, strict=True):
        share = _share_of_words(words, record, own)
        cosine = min(max(0.0, *(cosines.get(text, 0.0) for text in own)), 1.0)
        if _is_close(share, cosine, body.radius) if cosines else share > 0:
            found.append((round(1 - (1 - 0.7 * share) * (1 - cosine), 3), record.id, record))
    top = sorted(found, reverse=True)[: _TOP if body.top_k < 0 else body.top_k]
    return [_item(record) | {"score": score} for score, _, record in top]


def _cosines(engine: Engine, query: str, texts: list[str], method: str) -> dict[str, float]:
    """Compares each text with the query by meaning. With no model, only a vector search is an error."""
    if method == "keyword" or not texts:
        return {}
    cosines = dict(zip(texts, engine.finder.closeness(query, texts, PATIENCE), strict=False))
    if method == "vector" and not cosines:
        raise ProviderError(engine.finder.trouble or _NO_MODEL)
    return cosines


def _share_of_words(words: set[str], record: Case | Skill, requests: list[str]) -> float:
    if not words:
        return 0.0
    content = record.content if isinstance(record, Skill) else f"{record.insight} {' '.join(record.actions)}"
    return len(words.intersection(cues_of(" ".join((*requests, content))))) / len(words)


def _is_close(share: float, cosine: float, radius: float | None) -> bool:
    if radius is not None:
        return cosine >= radius
    return cosine >= _RADIUS or share >= _WORDS_FROM


def _requests_of(engine: Engine, record: Case | Skill) -> list[str]:
    """Lists how the task was asked for, which is what a query is compared with."""
    if isinstance(record, Case):
        return [record.intent]
    members = filter(None, map(engine.cases.get, record.cases[-_REQUESTS_OF_A_SKILL:]))
    return [record.name, *(case.intent for case in members)]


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
