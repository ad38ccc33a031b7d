"""When a lesson speaks: data that a person can read and edit, never code or a regular expression.

Each kind has a `key` to be filed under, and `unless`: exceptions, added when it spoke and was wrong.
`unless_asked` holds words: the trigger stays quiet while the person's last message asks for one of them.
"""

from __future__ import annotations

from typing import Annotated

from pydantic import Discriminator

from experience_engine.core.triggers.command import CommandTrigger
from experience_engine.core.triggers.edit import LINES_AFTER, LINES_BEFORE, CodeTrigger
from experience_engine.core.triggers.error import ErrorTrigger
from experience_engine.core.triggers.globs import fits
from experience_engine.core.triggers.path import PathTrigger
from experience_engine.core.triggers.step import STEPS, StepTrigger
from experience_engine.core.triggers.tool import ToolTrigger

__all__ = [
    "LINES_AFTER",
    "LINES_BEFORE",
    "STEPS",
    "CodeTrigger",
    "CommandTrigger",
    "ErrorTrigger",
    "PathTrigger",
    "StepTrigger",
    "ToolTrigger",
    "Trigger",
    "fits",
]

Trigger = Annotated[
    CommandTrigger | CodeTrigger | PathTrigger | ToolTrigger | StepTrigger, Discriminator("kind")
]
