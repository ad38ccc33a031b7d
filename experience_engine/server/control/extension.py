"""Operations by which the daemon's owner pairs a browser, or revokes one."""

from __future__ import annotations

import textwrap
import time

from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon
from experience_engine.server.extension.pairings import Pairing, pairings_of


def invite_browser(daemon: Daemon, folder: str) -> object:
    """Makes a pairing code. It begins with the port, so the extension needs no setting."""
    pairings = pairings_of(daemon)
    code = pairings.new_code(project_named(daemon.engine, folder), time.time())
    return {
        "code": "-".join([str(daemon.port), *textwrap.wrap(code, 4)]),
        "browsers": [_summary(pairing) for pairing in pairings.all()],
    }


def revoke_browser(daemon: Daemon, id: str) -> object:
    return {"revoked": [_summary(pairing) for pairing in pairings_of(daemon).revoke(id)]}


def _summary(pairing: Pairing) -> dict[str, object]:
    return {"id": pairing.id, "name": pairing.name, "paired_at": pairing.paired_at}


routes = operations(invite_browser, revoke_browser)
