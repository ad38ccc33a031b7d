"""The page of the changes that the engine has made to lessons by itself."""

from __future__ import annotations

import time

from experience_engine.core.moves import Action
from experience_engine.evolution.evolver import PERIOD
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard.pages import Context, Form, PageRequest, Reply, action, fragment, page
from experience_engine.server.dashboard.rendering import count

_MOST_PREVIEWED = 50


class _MoveForm(Form):
    id: str


def _evolution(request: PageRequest) -> Context:
    evolver = request.engine.evolver
    # Nearly every run lets raw mistakes expire, which would bury the changes that can be undone.
    moves = (move for move in evolver.moves if move.action is not Action.EXPIRE)
    return {
        "found": request.paged(sorted(moves, key=lambda move: (-move.at, move.id))),
        "last_run": evolver.last_run,
        "next_run": evolver.last_run + PERIOD,
    }


def _preview(daemon: Daemon, form: Form) -> Reply:
    moves = daemon.evolve(dry_run=True)
    return fragment(daemon, "preview.html", {"moves": moves[:_MOST_PREVIEWED], "total": len(moves)})


def _evolve(daemon: Daemon, form: Form) -> Reply:
    return {"message": f"Evolved, with {count(len(daemon.evolve()), 'change')}."}


def _undo(daemon: Daemon, form: _MoveForm) -> Reply:
    daemon.write(lambda engine: engine.evolver.undo(engine.moves.find(form.id, "change"), time.time()))
    return {"message": "Undone. The next run will not do it again on the same evidence."}


routes = [
    page("/evolution", "evolution.html", _evolution),
    action("preview", Form, _preview),
    action("evolve", Form, _evolve),
    action("undo", _MoveForm, _undo),
]
