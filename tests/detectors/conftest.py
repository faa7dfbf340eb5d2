import json
import threading
import time
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from specimen.core.images import encode_png
from specimen.datasets import read_dataset


@pytest.fixture(scope="session")
def cards(tmp_path_factory):
    """Two images of each of 16 people. The attack has a red patch at the top left."""
    folder, rng = tmp_path_factory.mktemp("cards"), np.random.default_rng(0)
    rows = ["file_name,label,subject"]
    for person in range(16):
        for label in ("bona_fide", "attack"):
            pixels = rng.integers(90, 130, (64, 96, 3), np.uint8)
            if label == "attack":
                pixels[4:28, 4:40] = (255, 0, 0)
            (folder / f"{person}-{label}.png").write_bytes(encode_png(pixels))
            rows.append(f"{person}-{label}.png,{label},p{person}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return read_dataset(folder)


@pytest.fixture
def torch():
    pytest.importorskip("timm")
    module = pytest.importorskip("torch")
    threads = module.get_num_threads()
    module.set_num_threads(1)  # tiny networks, and other tests may run beside these
    yield module
    module.set_num_threads(threads)


@pytest.fixture
def service():
    """A real server. `answer(request)` gives a JSON body, (status, body, headers), or None to hang up."""
    state = SimpleNamespace(requests=[], active=0, most=0, answer=lambda request: {"score": 0.9})
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            head = f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode()
            (part,) = BytesParser().parsebytes(head + body).get_payload()
            request = SimpleNamespace(
                path=self.path,
                headers=self.headers,
                field=part.get_param("name", header="content-disposition"),
                file_name=part.get_filename(),
                data=part.get_payload(decode=True),
                time=time.monotonic(),
            )
            with lock:
                request.earlier = sum(other.data == request.data for other in state.requests)
                state.requests.append(request)
                state.active += 1
                state.most = max(state.most, state.active)
            answer = state.answer(request)
            with lock:
                state.active -= 1
            if answer is not None:
                status, content, headers = answer if isinstance(answer, tuple) else (200, answer, {})
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # a client that has timed out is gone
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/detect"
        yield state
        server.shutdown()
