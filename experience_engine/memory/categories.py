"""The kinds of thing that a memory can be about."""

from enum import StrEnum


class MemoryCategory(StrEnum):
    USER_PROFILE = "user_profile"
    SEMANTIC = "semantic"
    EPISODIC = "episodic"
    VARIABLE = "variable"
    SUMMARY = "summary"
    CONVERSATION = "conversation"
