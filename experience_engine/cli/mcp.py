"""`experience mcp`: four tools for an agent that has no hooks, or that wants to ask first."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import click
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from experience_engine import __version__
from experience_engine.cli.lessons import short
from experience_engine.connection import Connection
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import MARKER
from experience_engine.hosts.base import MCP_SERVER

Folder = Annotated[str, Field(description="The project's folder, if it is not where this server started.")]

_INSTRUCTIONS = (
    "Lessons from earlier sessions' mistakes. Use `check` before a command or an edit you are unsure of, "
    "and `search` when you meet an error or start on unfamiliar ground."
)


class Tools:
    """An agent can be talked into things, so it may do less than the user does at the command line."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rated: set[str] = set()

    def check(
        self,
        command: Annotated[str, Field(description="A shell command that you are about to run.")] = "",
        path: Annotated[str, Field(description="A file that you are about to change.")] = "",
        text: Annotated[str, Field(description="With `path`: the text that you will add.")] = "",
        folder: Folder = "",
    ) -> str:
        """Ask whether a command or an edit has gone wrong before. Give `command`, or `path`."""
        if bool(command) == bool(path):
            raise ToolError("Give either `command` or `path`.")
        given = {"command": command} if command else {"file_path": path, "content": text}
        call = {
            "toolName": "Bash" if command else "Write",
            "toolInput": given,
            "cwd": os.path.abspath(folder),
        }
        with _explained():
            found = self._connection.request("POST", "/api/intercept", call)
        return found["suggestions"] or "Nothing is known against this."

    def search(self, query: str, limit: Annotated[int, Field(ge=1, le=20)] = 5, folder: Folder = "") -> str:
        """Search this project's lessons, notes, cases and skills, by words and by meaning."""
        hits = self._call("search_for_agent", query=query, limit=limit, folder=os.path.abspath(folder))
        lines = (f"{MARKER} - {hit['kind'].title()}]: {hit['text']} (id {short(hit['id'])})" for hit in hits)
        return "\n".join(lines) or "Nothing matches."

    def remember(
        self,
        text: Annotated[str, Field(description="The rule, in one sentence.")],
        command: Annotated[
            str, Field(description="The command that it forbids, such as `npm install`.")
        ] = "",
        folder: Folder = "",
    ) -> str:
        """Keep a rule for this project's later sessions. Only for what the user has asked you to remember."""
        lesson = self._call("remember_for_agent", text=text, command=command, folder=os.path.abspath(folder))
        return f"Remembered as {short(lesson['id'])}." + (
            lesson["when"] and f" It speaks when {lesson['when']}."
        )

    def feedback(self, id: str, verdict: Literal["right", "wrong"]) -> str:
        """Say that the lesson with this id proved right, or wrong. A wrong one falls silent."""
        lesson = self._call("show", id=id)
        name = short(lesson["id"])
        if verdict == "wrong" and (lesson["pinned"] or lesson["claim"] == "wish"):
            raise ToolError(f"That is the user's own wish. They can run `experience feedback {name} wrong`.")
        if lesson["id"] in self._rated or (verdict == "right" and lesson["status"] != "active"):
            return f"Nothing changed: {name} is silent, or this session has rated it already."
        self._call("feedback", id=lesson["id"], verdict="confirmed" if verdict == "right" else "refuted")
        self._rated.add(lesson["id"])
        return f"{name} is {'confirmed' if verdict == 'right' else 'silent from now on'}."

    def _call(self, operation: str, **arguments: Any) -> Any:
        with _explained():
            return self._connection.call(operation, **arguments)


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK keeps the words of any other error from the agent."""
    try:
        yield
    except ExperienceError as error:
        raise ToolError(str(error)) from None


@click.command()
def mcp() -> None:
    """Serve the Model Context Protocol on standard input. `experience setup --mcp` registers it."""
    server = MCPServer(MCP_SERVER, instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = Tools(Connection())
    for tool in (tools.check, tools.search, tools.remember, tools.feedback):
        looks = tool in (tools.check, tools.search)
        hints = ToolAnnotations(read_only_hint=looks, destructive_hint=False, open_world_hint=False)
        server.add_tool(tool, annotations=hints, structured_output=False)
    server.run()
