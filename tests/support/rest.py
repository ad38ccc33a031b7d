"""A daemon in the foreground, and plain HTTP to its port."""

import http.client
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

from experience_engine.demo import singletons
from experience_engine.hosts.claude.writing import transcript_of
from tests.support.product import Product, eventually


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Served(Product):
    port = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def send(self, method, path, body=None, token=True, **headers):
        """`token` may be another one, or False for none. An underscore in a header's name is a hyphen."""
        if token:
            headers["Authorization"] = f"Bearer {self.home.token() if token is True else token}"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, data, {k.replace("_", "-"): v for k, v in headers.items()})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def post(self, path, **body):
        answer = self.send("POST", path, body)
        assert answer.status == 200, answer.text
        return answer.json

    def learn_a_principle(self):
        """Returns the id of the one about singletons."""
        for script in singletons.sessions(str(self.project), time.time()):
            self.post("/api/extract", transcript=transcript_of(script.batch))
        self.post("/api/evolve")
        [principle] = self.call("list", tier=0)["lessons"]
        return principle["id"]


@contextmanager
def serving(env, *options, config=""):
    served = Served(env | {"EXP_SERVER_PORT": "0"})
    served.configure(config)
    command = [sys.executable, "-m", "experience_engine", "serve", *options]
    with subprocess.Popen(command, env=served.env, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: served.home.socket.exists() or process.poll() is not None)
            served.port = eventually(lambda: process.poll() is not None or served.connection.status())["port"]
            yield served
        finally:
            process.terminate()
