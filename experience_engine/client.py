"""The Python SDK. It imports only the standard library until it has to find the local daemon."""

from __future__ import annotations

import http.client
import json
import os
import socket
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict
from urllib.parse import urlencode, urlsplit

from experience_engine.core.errors import ExperienceError

Json = dict[str, Any]


class ExperienceAPIError(ExperienceError):
    """A request failed. `status_code` is 0 when no answer came."""

    def __init__(self, status_code: int, message: str, url: str = "") -> None:
        super().__init__(status_code, message, url)
        self.status_code = status_code
        self.message = message
        self.url = url

    def __str__(self) -> str:
        return f"{self.message} ({self.status_code or 'no answer'} from {self.url})"


class Advice(TypedDict):
    suggestions: str | None
    hasSuggestions: bool
    surfacedIds: list[Json]


class Extraction(TypedDict):
    stored: int
    success: bool


class Evolution(TypedDict):
    promoted: int
    abstracted: int
    demoted: int
    archived: int
    success: bool


class Point(TypedDict):
    id: str
    score: float
    text: str
    collection: str


class Points(TypedDict):
    points: list[Point]


class Client:
    """A client of the REST API.

    With no `base_url` it uses this user's daemon through its private socket, and starts it if need be.
    Methods return the REST API's JSON and raise `ExperienceAPIError`. Threads may share one client.
    """

    def __init__(self, base_url: str | None = None, timeout: float = 30, *, token: str | None = None) -> None:
        self.base_url = base_url and base_url.rstrip("/")
        self.timeout = timeout
        self._token = token and token.strip()
        if base_url is not None and not base_url.startswith(("http://", "https://")):
            raise ExperienceError(f"{base_url!r} is not a base URL. Write it like http://127.0.0.1:8082.")

    def health(self) -> Json:
        return self._get("/health")

    def user(self) -> Json:
        return self._get("/api/user")

    def intercept(
        self,
        tool_name: str,
        tool_input: Mapping[str, Any] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        session: str | None = None,
    ) -> Advice:
        """Gets advice before a call. `cwd` names its project; in a `session` each lesson is given once."""
        advice: Advice = self._post("/api/intercept", **_call(tool_name, tool_input, cwd, session))
        return advice

    def posttool(
        self,
        tool_name: str,
        tool_input: Mapping[str, Any] | None = None,
        tool_output: Mapping[str, Any] | str | None = None,
        surfaced_ids: Sequence[Json] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        session: str | None = None,
        **meta: str | None,
    ) -> Json:
        """Reports how a call went, such as `{"exit_code": 1, "output": "..."}`, to be learned from."""
        call = _call(tool_name, tool_input, cwd, session) | meta
        return dict(self._post("/api/posttool", **call, toolOutput=tool_output, surfacedIds=surfaced_ids))

    def extract(self, transcript: str, project_path: str | os.PathLike[str] | None = None) -> Extraction:
        """Learns from a transcript's content, or from prose that says what was tried and what went wrong."""
        found: Extraction = self._post(
            "/api/extract", transcript=transcript, projectPath=_folder(project_path)
        )
        return found

    def evolve(self, trigger: str = "api") -> Evolution:
        evolution: Evolution = self._post("/api/evolve", trigger=trigger)
        return evolution

    def feedback(
        self,
        collection: str,
        point_id: str,
        verdict: Literal["FOLLOWED", "IGNORED", "IRRELEVANT"] | bool,
        reason: Literal["wrong_repo", "wrong_language", "wrong_task", "stale_rule"] | None = None,
    ) -> Json:
        """Rates a lesson.

        `collection` and `point_id` are those of an item of `surfacedIds`. IRRELEVANT needs a reason.
        """
        said = {"followed" if isinstance(verdict, bool) else "verdict": verdict}
        return dict(
            self._post("/api/feedback", collection=collection, pointId=point_id, reason=reason, **said)
        )

    def search(self, query: str, collection: str | None = None, limit: int = 5) -> Points:
        points: Points = self._post("/api/search", query=query, collection=collection, limit=limit)
        return points

    def stats(self, since: str = "7d", all_time: bool = False) -> Json:
        return self._get("/api/stats", all="true") if all_time else self._get("/api/stats", since=since)

    def graph(self, experience_id: str) -> Json:
        return self._get("/api/graph", id=experience_id)

    def timeline(self, topic: str) -> Json:
        return self._get("/api/timeline", topic=topic)

    def share_principle(self, principle_id: str) -> Json:
        """Exports a principle. The reply's `shared` is what `import_principle` takes."""
        return dict(self._post("/api/principles/share", principleId=principle_id))

    def import_principle(self, shared: Mapping[str, Any]) -> Json:
        return dict(self._post("/api/principles/import", **shared))

    def metrics(self) -> str:
        """Returns the gauges in Prometheus's text format."""
        return str(self._request("GET", "/metrics"))

    def _get(self, path: str, /, **query: str) -> Json:
        return dict(self._request("GET", f"{path}?{urlencode(query)}".rstrip("?")))

    def _post(self, path: str, /, **fields: object) -> Any:
        given = {name: value for name, value in fields.items() if value is not None}
        return self._request("POST", path, json.dumps(given, default=dict).encode())

    def _request(self, method: str, path: str, body: bytes | None = None) -> Any:
        """Sends one request.

        No proxy is used and no redirect followed, so the token goes only where it was meant to.
        """
        url = f"{self.base_url or 'http://localhost'}{path}"
        headers = {"Content-Type": "application/json"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            connection = self._connect()
            try:
                connection.request(method, urlsplit(self.base_url or "").path + path, body, headers)
                response = connection.getresponse()
                text = response.read().decode(errors="replace")
            finally:
                connection.close()
        except (OSError, http.client.HTTPException, ExperienceError) as error:
            raise ExperienceAPIError(0, f"Cannot reach the daemon: {error}", url) from error
        if response.status == 200 and path == "/metrics":
            return text
        try:
            data = json.loads(text)
            if response.status == 200:
                return data
            message = str(data["error"])
        except (ValueError, LookupError, TypeError):
            message = "The answer is not from Experience Engine. Check the base URL."
        raise ExperienceAPIError(response.status, message, url)

    def _connect(self) -> http.client.HTTPConnection:
        if self.base_url:
            parts = urlsplit(self.base_url)
            kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
            return kind(parts.netloc, timeout=self.timeout)
        from experience_engine.ipc.connection import Connection

        daemon, connection = Connection(), http.client.HTTPConnection("localhost")
        daemon.start()
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(self.timeout)
        connection.sock.connect(os.fspath(daemon.home.socket))
        return connection


def _call(
    tool: str, given: Mapping[str, Any] | None, cwd: str | os.PathLike[str] | None, session: str | None
) -> Json:
    return {"toolName": tool, "toolInput": given, "cwd": _folder(cwd), "sourceSession": session}


def _folder(path: str | os.PathLike[str] | None) -> str | None:
    """Makes a folder's path absolute, because the daemon has another working folder."""
    if path is None:
        return None
    return os.path.abspath(path) if os.path.isdir(path) else os.fspath(path)
