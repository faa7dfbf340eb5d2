import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from benchmarks.servers import Specimen, laptop, start_all


@pytest.fixture(scope="package")
def service():
    """`specimen serve` with quick sweeps. It ends with this folder, since idle workers poll."""
    with laptop(2, sweep_seconds=1) as running:
        yield running
        assert not [line for line in running.lines() if line.get("message") == "a request failed"]


@pytest.fixture
def client(service):
    """No answer may show a path of the server."""

    def check(answer):
        if answer.headers.get("content-type", "").startswith(
            ("application/json", "application/problem", "text/html")
        ):
            assert str(service.home.parent).encode() not in answer.read()

    with service.client() as client:
        client.event_hooks["response"] = [check]
        yield client


@pytest.fixture
def start(tmp_path):
    """Starts commands that share a home folder."""
    with ExitStack() as stack:

        def start(name, *arguments, **settings):
            start_all(
                stack, program := Specimen(tmp_path / name, *arguments, home=tmp_path / "home", **settings)
            )
            return program

        yield start


@pytest.fixture
def vendor():
    """A real server. `answer(body)` gives the score; it waits while `go` is cleared."""
    state = SimpleNamespace(requests=[], answer=lambda body: 0.9, go=threading.Event())
    state.go.set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            state.requests.append((self.path, self.headers))
            state.go.wait()
            content = json.dumps({"score": state.answer(body)}).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # a worker that was killed is gone
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/detect"
        yield state
        state.go.set()
        server.shutdown()
