"""What a person can do to the memory. The command line, the dashboard and the APIs all come through here."""

from experience_engine.steering.lookup import find, version_of
from experience_engine.steering.paths import within_project
from experience_engine.steering.purging import purge, purge_project
from experience_engine.steering.reviewing import accept, reject, reopen
from experience_engine.steering.standing import archive, feedback, forget, pin, restore
from experience_engine.steering.writing import edit, remember, triggers_after_edit

__all__ = [
    "accept",
    "archive",
    "edit",
    "feedback",
    "find",
    "forget",
    "pin",
    "purge",
    "purge_project",
    "reject",
    "remember",
    "reopen",
    "restore",
    "triggers_after_edit",
    "version_of",
    "within_project",
]
