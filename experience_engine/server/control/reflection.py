"""Operations that have the configured model work through what waits."""

from __future__ import annotations

from experience_engine.core.errors import ExperienceError
from experience_engine.learning import review
from experience_engine.providers import make_brain
from experience_engine.reflection.provider import CapReachedError, tokens_in
from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon
from experience_engine.server.reflecting import (
    StoppingError,
    is_reading_history,
    reflect_once,
    require_usable,
)


def reflect(daemon: Daemon, project: str = "") -> object:
    """Makes one request. The command line calls it until nothing waits, so that it can be interrupted."""
    brain = make_brain(daemon.settings)
    if brain is None:
        raise ExperienceError(
            "No language model is set. Ask your agent to use its `reflect` skill, "
            "or choose a model with `experience setup`."
        )
    projects = _projects(daemon, project)
    for name in projects:
        try:
            outcomes = reflect_once(daemon, brain, name)
        except CapReachedError as cap:
            return {"requests": 0, "changes": [], "rejected": 0, "stopped": str(cap)}
        except StoppingError:
            raise ExperienceError("The daemon is stopping. Run the command again.") from None
        if outcomes:
            require_usable(outcomes, brain)
            changes = [change for outcome in outcomes for change in outcome.changes]
            return {
                "requests": len(outcomes),
                "changes": changes,
                "rejected": sum(outcome.rejected for outcome in outcomes if not outcome.fault),
                "stopped": "",
            }
    return {"requests": 0, "changes": [], "rejected": 0, "stopped": _set_aside(daemon, projects)}


def _set_aside(daemon: Daemon, projects: list[str]) -> str:
    """Explains what still waits when the configured model has nothing more to read. Empty if nothing does."""
    with daemon.lock:
        if not any(daemon.engine.reflector.waiting(name) for name in projects):
            return ""
    setting = "brain_command" if daemon.settings.brain_provider == "command" else "brain_model"
    return (
        "Some history got no usable answer from this model, and is not sent to it again. "
        f"Change {setting}, or ask your agent to use its `reflect` skill."
    )


def preview_requests(daemon: Daemon, project: str = "") -> object:
    brain, projects = make_brain(daemon.settings), _projects(daemon, project)
    with daemon.lock:
        return [
            {"project": name, "prompt": request.prompt, "tokens": tokens_in(request)}
            for name in projects
            for request in daemon.engine.reflector.preview(name, brain.name if brain else "")
        ]


def waiting_for_model(daemon: Daemon) -> object:
    engine, settings = daemon.engine, daemon.settings
    return {
        "episodes": sum(len(engine.reflector.waiting(name).episodes) for name in engine.reflector.projects()),
        "proposals": len(review.waiting(engine.lessons)),
        "has_provider": settings.brain_provider != "none",
        "has_agent": bool(settings.mcp_agents),
    }


def _projects(daemon: Daemon, project: str) -> list[str]:
    engine = daemon.engine
    while is_reading_history(daemon) and "daemon" not in daemon.troubles and not daemon.stopping.wait(0.1):
        pass
    return [project_named(engine, project)] if project else engine.reflector.projects()


routes = operations(reflect, preview_requests, waiting_for_model)
