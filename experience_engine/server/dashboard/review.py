"""The page on which a person accepts, edits or rejects what is proposed."""

from __future__ import annotations

from experience_engine import steering
from experience_engine.learning import review
from experience_engine.server.dashboard.pages import Context, PageRequest, page

_SHOWN = 20


def _review(request: PageRequest) -> Context:
    """Goes by `skip` and not by page, because the list shrinks as the person decides."""
    found = review.waiting(request.engine.lessons, request.project())
    skip = request.number("skip") if request.number("skip") < len(found) else 0
    shown = found[skip : skip + _SHOWN]
    return {
        "proposals": [(lesson, steering.version_of(lesson)) for lesson in shown],
        "total": len(found),
        "skip": skip,
        "more": len(found) - skip - len(shown),
    }


routes = [page("/review", "review.html", _review)]
