"""Two stand-ins for vendors, for the guides. Each scores an image by one crude measure.

python examples/vendor.py serve PORT                        answers POST /grain and POST /colour
python examples/vendor.py grain|colour FOLDER SCORES.csv    scores every JPEG in a folder
"""

import csv
import json
import sys
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np


def grain(pixels: np.ndarray) -> float:
    """Dots and moiré leave no part of a card smooth."""
    return float(np.median(np.abs(cv2.Laplacian(pixels[..., 1], cv2.CV_32F))) / 60)


def colour(pixels: np.ndarray) -> float:
    """Prints are paler than cards."""
    return float(1 - cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)[..., 1].mean() / 70)


def score(measure: str, image: bytes) -> float:
    pixels = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR)
    return round({"grain": grain, "colour": colour}[measure](pixels), 4)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body)
        answer = {"score": score(self.path[1:], form.get_payload(0).get_payload(decode=True))}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
    with Path(sys.argv[3]).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(("file_name", "score"))
        for path in sorted(Path(sys.argv[2]).glob("*/**/*.jpg")):
            table.writerow((path.name, score(sys.argv[1], path.read_bytes())))
