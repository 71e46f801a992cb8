"""A loopback server that answers as Anthropic's and OpenAI's APIs do."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROVIDERS = ("anthropic", "openai")
_OPENAI_STOPS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


@dataclass
class Answer:
    text: str = '{"facts": [], "aliases": []}'
    stop: str = "end_turn"
    status: int = 200
    raw: bytes | None = None  # sent in place of a well-formed body
    hangs: bool = False
    meanwhile: object = None  # called while the client waits

    def body(self, path):
        if self.status != 200:
            return {"type": "error", "error": {"type": "error", "message": self.text}}
        if path == "/v1/messages":
            return {
                "id": "msg_1",
                "type": "message",
                "role": "assistant",
                "model": "m",
                "content": [{"type": "text", "text": self.text}],
                "stop_reason": self.stop,
                "usage": {"input_tokens": 11, "output_tokens": 7},
            }
        choice = {"message": {"role": "assistant", "content": self.text}, "finish_reason": _OPENAI_STOPS[self.stop]}
        return {"choices": [choice], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}


@dataclass
class Provider:
    """Gives its answers in turn, and the last one ever after."""

    name: str
    url: str = ""
    answers: list = field(default_factory=lambda: [Answer()])
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)

    @property
    def settings(self):
        return {"extractor": self.name, "llm_url": self.url, "llm_model": "m"}

    @property
    def prompt(self):
        return json.loads(self.requests[-1]["messages"][-1]["content"])


@contextmanager
def serving(name, monkeypatch):
    provider, closing = Provider(name), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            provider.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            provider.headers.append(self.headers)
            answer = provider.answers.pop(0) if len(provider.answers) > 1 else provider.answers[0]
            if answer.meanwhile:
                answer.meanwhile()
            if answer.hangs:
                closing.wait()
            body = answer.raw or json.dumps(answer.body(self.path)).encode()
            with suppress(OSError):
                self.send_response(answer.status if self.path in ("/v1/messages", "/v1/chat/completions") else 404)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Retry-After", "0.01")
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv(f"{name.upper()}_API_KEY", "key-for-the-test")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ANTHROPIC_CUSTOM_HEADERS", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        provider.url = f"http://127.0.0.1:{server.server_port}" + ("/v1" if name == "openai" else "")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield provider
        finally:
            closing.set()
            server.shutdown()
