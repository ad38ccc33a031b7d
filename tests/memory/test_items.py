from datetime import datetime, timedelta
from itertools import product

import pytest
from pydantic import ValidationError

from experience_engine.core.errors import ExperienceError
from experience_engine.memory import (
    AIMemory,
    HumanMemory,
    MemoryError,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
    MigrationError,
    SystemMemory,
    ToolMemory,
)
from tests.memory.helpers import day, fact

ALLOWED = [("draft", "accepted"), ("draft", "discard"), ("accepted", "discard")]


def test_defaults():
    item, tool = fact("a"), ToolMemory(content="")
    assert (len(bytes.fromhex(item.id)), item.category, item.status) == (16, None, "accepted")
    assert item.id != tool.id
    assert datetime.fromisoformat(item.created_at).utcoffset() == timedelta(0)
    assert list(item.metadata.model_dump().values()) == [None, None, None, None, {}]
    assert (tool.tool_call_id, tool.tool_name, tool.is_error) == ("", "", False)
    assert AIMemory(content="").tool_calls == []
    types = [cls(content="").memory_type for cls in (SystemMemory, HumanMemory, AIMemory, ToolMemory)]
    assert types == ["system", "human", "ai", "tool"]


def test_a_plain_item_needs_a_type():
    with pytest.raises(ValidationError, match="memory_type"):
        MemoryItem(content="a")


def test_metadata_is_frozen():
    with pytest.raises(ValidationError, match="frozen"):
        MemoryMetadata().user_id = "someone else"


@pytest.mark.parametrize(("old", "new"), list(product(MemoryStatus, repeat=2)))
def test_a_status_only_moves_forward(old, new):
    item = fact("a", status=old, updated_at=day(1))
    if (old, new) in ALLOWED:
        item.transition(new)
        assert item.status is new
        assert item.updated_at != day(1)
    else:
        with pytest.raises(MemoryError, match=f"from {old} to {new}"):
            item.transition(new)
        assert (item.status, item.updated_at) == (old, day(1))


def test_errors_share_a_base():
    assert issubclass(MigrationError, MemoryError)
    assert issubclass(MemoryError, ExperienceError)
