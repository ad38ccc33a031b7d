"""Has the engine read the instruction files that have changed."""

from __future__ import annotations

import os
import time

from experience_engine.core.events import Session
from experience_engine.server.daemon import Daemon


def follow_instructions(daemon: Daemon, folder: str = "") -> None:
    """Looks at the projects in use, and at the folder's. `status` and `doctor` report an unreadable file."""
    with daemon.lock, daemon.reporting_faults("instruction files"):
        if folder:
            daemon.engine.project_of(Session("", "", folder))
        # In a team's database a rule for every project would be everybody's.
        with_users = not daemon.settings.database_url
        daemon.engine.instructions.follow(time.time(), os.environ, with_users=with_users)
