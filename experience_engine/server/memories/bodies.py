"""The request bodies of the EverOS agent-memory API."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, model_validator

from experience_engine.core.redact import names_a_secret
from experience_engine.server.memories.filters import Filters

_LAST_MILLISECOND = 253_402_214_400_000
"""Near the end of the year 9999, after which a time has no ISO form."""


def _storable(name: str) -> str:
    if not name.strip() or not name.isprintable() or names_a_secret(name):
        raise ValueError("it must be printable, and hold nothing that looks like a secret")
    return name


Id = Annotated[str, Field(min_length=1, max_length=512), AfterValidator(_storable)]


class Body(BaseModel):
    """A request. Unknown fields are passed over, and null is the same as absent."""

    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return (
            {name: value for name, value in given.items() if value is not None}
            if isinstance(given, dict)
            else given
        )


class Piece(Body):
    type: Literal["text"] = "text"
    text: str = Field(validation_alias=AliasChoices("text", "content"))


class Function(Body):
    name: Id
    arguments: str


class ToolCall(Body):
    id: str = Field(min_length=1, max_length=512)
    function: Function


class Turn(Body):
    role: Literal["user", "assistant", "tool"]
    timestamp: int = Field(ge=0, le=_LAST_MILLISECOND)
    content: list[Piece] = []
    tool_calls: list[ToolCall] = Field([], max_length=128)
    tool_call_id: str = ""
    message_id: str = ""
    sender_id: str = Field("", max_length=512)

    @property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self.content)

    @property
    def is_answer(self) -> bool:
        return self.role == "assistant" and not self.tool_calls

    @model_validator(mode="before")
    @classmethod
    def _in_pieces(cls, given: Any) -> Any:
        plain = isinstance(given, dict) and isinstance(given.get("content"), str)
        return given | {"content": [{"text": given["content"]}]} if plain else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.role == "tool" and not self.tool_call_id:
            raise ValueError("tool_call_id is required in a tool's message")
        if self.tool_calls and self.role != "assistant":
            raise ValueError("tool_calls belong only in an assistant's message")
        if not (self.text or self.tool_calls):
            raise ValueError("content is required, except in an assistant's message with tool_calls")
        return self


class Flush(Body):
    user_id: Id
    session_id: Id | Literal[""] = ""


class Add(Flush):
    messages: list[Turn] = Field(min_length=1, max_length=500)
    async_mode: bool = False

    @property
    def senders(self) -> tuple[str, ...]:
        return tuple(sorted({turn.sender_id for turn in self.messages} - {""}))

    @model_validator(mode="after")
    def _from_the_right_senders(self) -> Self:
        for number, turn in enumerate(self.messages):
            if (
                turn.role != "tool"
                and turn.sender_id
                and (turn.sender_id == self.user_id) != (turn.role == "user")
            ):
                raise ValueError(f"messages.{number}.sender_id: it is user_id for the user, and for no other")
        return self


class Search(Body):
    query: str = Field(pattern=r"\S")
    filters: Filters
    memory_types: list[Literal["episodic_memory", "profile", "raw_message", "agent_memory"]] = []
    method: Literal["keyword", "vector", "hybrid", "agentic"] = "hybrid"
    top_k: int = Field(-1, ge=-1, le=100)
    radius: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _wants_some(self) -> Self:
        if not self.top_k:
            raise ValueError("top_k: give 1 to 100, or -1 for the default")
        return self


class Get(Body):
    memory_type: Literal["agent_case", "agent_skill", "episodic_memory", "profile"]
    filters: Filters
    page: int = Field(1, ge=1)
    page_size: int = Field(20, ge=1, le=100)
    rank_by: str = "timestamp"
    rank_order: Literal["asc", "desc"] = "desc"


class Delete(Body):
    memory_id: Id | None = None
    user_id: Id | None = None
    group_id: Id | None = None
    session_id: Id | None = None
    sender_id: Id | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.model_fields_set != {"memory_id"} and (self.memory_id or not (self.user_id or self.group_id)):
            raise ValueError("Give memory_id alone, or else user_id or group_id")
        return self


class Task(Body):
    id: str
