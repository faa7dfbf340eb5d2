import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import specimen


@pytest.fixture
def suite(tmp_path, library):
    """A user's own: 24 flat cards, half of them attacks."""
    path = tmp_path / "suite.json"
    path.write_text(json.dumps({"count": 24, "attacks": {"copy-move": 0.25, "portrait-swap": 0.25}}))
    return path


@pytest.fixture
def vendors(library):
    """Adds a real server as a detector. Its `answer(body)` gives a score, or None for a 503."""
    servers = []

    def add(name, answer=lambda body: len(body) % 100 / 100, **settings):
        state = SimpleNamespace(bodies=[], answer=answer)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                image = body[body.index(b"\xff\xd8") : body.rindex(b"\xff\xd9") + 2]
                score = state.answer(image)
                state.bodies += [] if score is None else [image]
                content = json.dumps({"score": score}).encode()
                self.send_response(503 if score is None else 200)
                self.send_header("Content-Length", len(content))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *arguments):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/detect"
        specimen.add_detector(name=name, url=url, higher_means="attack", threshold=0.5, retries=0, **settings)
        return state

    yield add
    for server in servers:
        server.shutdown()
        server.server_close()
