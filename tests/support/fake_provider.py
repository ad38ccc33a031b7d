"""A scripted model server on loopback that speaks Ollama's, OpenAI's and Claude's APIs.

with FakeProvider() as fake:
    fake.script("first reply", Status(429), SILENCE, Raw("<html>"))
    fake.answer = lambda prompt: "the reply once the script has run out"
    brain = make_brain(Settings(brain_provider="ollama", ollama_url=fake.url))
"""

import json
import re
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

SILENCE = object()
"""No answer until the server is closed."""


@dataclass
class Status:
    code: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """HTTP 200 with exactly this body."""

    body: str


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


def word_vector(text, width=64):
    """Texts that share words are close. The length is not 1."""
    vector = [0.01] * width
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % width] += 2
    return vector


class FakeProvider:
    def __init__(self):
        self.requests = []
        self.models = ["qwen2.5:3b", "nomic-embed-text:latest"]
        self.answer = lambda prompt: "ok"
        """Gives the reply to a chat, of any kind that `script` takes, when the script is empty."""
        self.vector = word_vector
        self._script = deque()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        """The next replies, in order: a chat's text, or a `Status`, `Raw` or `SILENCE` for any request."""
        self._script.extend(replies)

    @property
    def prompts(self):
        return [r.body["messages"][-1]["content"] for r in self.requests if "messages" in r.body]

    @property
    def embedded(self):
        return [text for request in self.requests for text in request.body.get("input", [])]

    def _reply(self, request):
        self.requests.append(request)
        path, body = urlsplit(request.path).path, request.body
        reply = self._script.popleft() if self._script else None
        if reply is None and "messages" in body:
            reply = self.answer(body["messages"][-1]["content"])
        if reply is SILENCE:
            self._closed.wait()
        if reply is not None and not isinstance(reply, str):
            return reply
        message = {"role": "assistant", "content": reply}
        vectors = [self.vector(text) for text in body.get("input", [])]
        shapes = {
            "/api/tags": {"models": [{"model": name} for name in self.models]},
            "/api/embed": {"embeddings": vectors},
            "/api/chat": {"message": message, "done": True},
            "/v1/embeddings": {"data": [{"index": n, "embedding": row} for n, row in enumerate(vectors)]},
            "/v1/chat/completions": {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]},
            "/v1/messages": {**message, "type": "message", "content": [{"type": "text", "text": reply}]},
        }
        return Raw(json.dumps(shapes[path])) if path in shapes else Status(404, "no such path")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.fake._reply(Request(self.path, headers, body))
        if reply is SILENCE:
            return
        failed = isinstance(reply, Status)
        content = (json.dumps({"error": reply.message}) if failed else reply.body).encode()
        self.send_response(reply.code if failed else 200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        for name, value in reply.headers.items() if failed else ():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_DELETE = do_POST

    def log_message(self, *_):
        pass
