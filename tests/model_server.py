"""A mock OpenAI-compatible server on loopback, with configurable responses for all three model roles."""

import base64
import io
import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from PIL import Image

PLACES = ("港町", "山里", "城下町", "温泉地", "離島", "高原", "宿場", "門前町", "漁村", "盆地")
CLAUSES = (
    "では古くから親しまれてきた",
    "の暮らしと深く結びついている",
    "を訪れる人にもよく知られる",
    "で独自の工夫が重ねられた",
    "の祭りには欠かせない",
)


class Failure(NamedTuple):
    status: int
    message: str = "request failed"
    headers: tuple = ()
    param: str | None = None
    body: object = None  # replaces the OpenAI error object


def make_completion(content, finish_reason="stop", usage=None, **message_fields):
    choice = {"message": {"content": content, **message_fields}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": usage}


def get_prompt(body):
    content = body["messages"][0]["content"] if "messages" in body else body["prompt"]
    return content if isinstance(content, str) else content[-1]["text"]


def detect_task(body):
    if "messages" not in body:
        return "drawing"
    if not isinstance(body["messages"][0]["content"], str):
        return "caption"
    patterns = {"invoice": "JSON", "picture": "a photograph", "article": "解説文|encyclopedia"}
    return next((task for task, pattern in patterns.items() if re.search(pattern, get_prompt(body))), "title")


def make_valid_response(body):
    rng, task = random.Random(body.get("seed")), detect_task(body)
    if task == "drawing":
        return Image.new("RGB", [int(side) for side in body["size"].split("x")], tuple(rng.randbytes(3)))
    if task == "article":
        topic = re.search("「(.*?)」", get_prompt(body))[1]
        sentences = [
            f"{topic}は{place}{rng.choice(CLAUSES)}。{rng.randrange(1600, 2000)}年の記録が残る。" for place in PLACES
        ]
        return "\n\n".join(rng.sample(sentences, len(sentences)))
    if task == "picture":
        return f"A photograph of {rng.randrange(2, 999)} boats in a quiet harbour."
    return f"{rng.choice(PLACES)}の{'風景と人々の姿' if task == 'caption' else '物語'}"


class ModelServer(ThreadingHTTPServer):
    """`answers[task]` maps a request's body to a text, a picture, a `Failure`, or a response as a dict or bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.names, self.answers = ["mock-model"], {}
        self.requests, self.keys, self.headers = [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def get_requests(self, task):
        return [body for body in self.requests if detect_task(body) == task]

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Ignore write errors: a client that timed out has already disconnected."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send({"data": [{"id": name} for name in self.server.names]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.keys.append(self.headers["Authorization"])
        self.server.headers.append(str(self.headers))
        answer = self.server.answers.get(detect_task(body), make_valid_response)(body)
        if isinstance(answer, Failure):
            error = answer.body or {"error": {"message": answer.message, "param": answer.param}}
            return self._send(error, answer.status, answer.headers)
        if isinstance(answer, str):
            answer = make_completion(answer)
        elif isinstance(answer, Image.Image):
            answer.save(data := io.BytesIO(), "PNG", compress_level=1)
            answer = {"data": [{"b64_json": base64.b64encode(data.getvalue()).decode()}]}
        self._send(answer)

    def _send(self, answer, status=200, headers=()):
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in (("Content-Type", "application/json"), ("Content-Length", len(data)), *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
