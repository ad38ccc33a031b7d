"""Short names for projects, whose ids are paths and remotes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable


def project_labels(projects: Iterable[str]) -> dict[str, str]:
    """Each one's last folder, with as many before it as tell it from the others. A number is no name."""
    parts = {project: project.strip("/").split("/") for project in projects}
    endings = {
        project: ["/".join(path[-length:]) for length in range(1, len(path) + 1)]
        for project, path in parts.items()
    }
    uses = Counter(ending for own in endings.values() for ending in own)
    return {
        project: next((ending for ending in own if uses[ending] == 1 and not ending.isdigit()), project)
        for project, own in endings.items()
    }
