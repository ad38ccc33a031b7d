"""A scripted model on loopback that speaks the wire format of each coding agent."""

import json
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Tool:
    """Any other call, under the host's own name for the tool. Codex takes only those of its code mode."""

    name: str
    arguments: dict


class Model(ThreadingHTTPServer):
    """Each request that offers tools takes the next step. Titles and summaries get a stock answer."""

    def __init__(self, host, steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        """The text of each request that offered tools."""
        self.host = host
        self._steps = iter(steps)

    def answer(self, path, body):
        step = Say("Work on the project.")
        if _offers_tools(body):
            self.requests.append("\n".join(_strings(body)))
            step = next(self._steps, Say("Done."))
        if isinstance(step, Shell):
            step = _shell_call(self.host, step.command)
        if "/responses" in path:
            return _responses(step)
        return _messages(step) if "/messages" in path else _candidates(step)


@contextmanager
def scripted_model(host, steps):
    with Model(host, steps) as model:
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class _Handler(BaseHTTPRequestHandler):
    """Everything but a POST to a model gets an error, so as a proxy it leads nowhere."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if not path.startswith("/") or not path.endswith(("/messages", "/responses", "enerateContent")):
            self.send_error(404)
            return
        events = self.server.answer(path, json.loads(body))
        streams = not path.endswith(":generateContent")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(
                (f"{name}data: {json.dumps(event)}\n\n" if streams else json.dumps(event)).encode()
            )

    def log_message(self, *_):
        pass


def _offers_tools(body):
    if (body.get("text") or {}).get("format"):  # Codex asking for a title
        return False
    return bool(body.get("tools")) or any(
        one.get("type") == "additional_tools" for one in body.get("input", ())
    )


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _shell_call(host, command):
    if host == "codex":
        return Tool("exec_command", {"cmd": command})
    name = {"claude": "Bash", "copilot": "bash", "opencode": "bash"}.get(host, "run_shell_command")
    return Tool(name, {"command": command, "description": "Run a command"})


def _fresh(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _messages(step):
    if isinstance(step, Say):
        block, delta, stop = (
            {"type": "text", "text": ""},
            {"type": "text_delta", "text": step.text},
            "end_turn",
        )
    else:
        block = {"type": "tool_use", "id": _fresh("toolu"), "name": step.name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    usage = {"input_tokens": 100, "output_tokens": 20}
    message = {
        "id": _fresh("msg"),
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
    }
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": _fresh("msg"), "role": "assistant", "content": content}
    else:
        item = {"type": "custom_tool_call", "id": _fresh("ctc"), "call_id": _fresh("call"), "name": "exec"}
        item["input"] = (
            f"const r = await tools.{step.name}({json.dumps(step.arguments)}); text(r.output ?? r)"
        )
    response = {"id": _fresh("resp")}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _candidates(step):
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]
