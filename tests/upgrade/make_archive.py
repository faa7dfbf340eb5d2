"""Makes 0.1.0.tar.xz: a home folder, a batch, scores and a result, as that release wrote them.

Run it with that release on the path, as in `PYTHONPATH=CHECKOUT/app python make_archive.py 0.1.0.tar.xz`.
All pictures are generated. The archive is never made again with a later release: add one beside it.
"""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import onnx
from PIL import Image

import specimen
from specimen.people.portraits.illustrated import Illustrated

REDNESS = """<ir_version: 8, opset_import: ["": 13]>
redness (float[N,3,16,16] x) => (float[N,1] y) <float[3,1] w = {4, -4, 0}> {
    means = ReduceMean<axes=[2, 3], keepdims=0>(x)
    y = MatMul(means, w)
}"""


def command(line):
    done = subprocess.run([sys.executable, "-m", "specimen", *line.split(), "--json"], stdout=subprocess.PIPE)
    assert done.returncode == 0, done.stdout
    return done.stdout


def save(pixels, path):
    Path(path).parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)


def collections():
    rng, rows = np.random.default_rng(0), ["file,sex,age,group"]
    for number, sex in enumerate("FFMM"):
        face = Illustrated().image(f"{sex.lower()}-30-light-brown-{number:010}", (280, 360))
        save(face, f"faces/{number}.png")
        rows.append(f"{number}.png,{sex},30,North")
    Path("faces/index.csv").write_text("\n".join(rows))
    command("portraits add faces --name faces")
    save(cv2.resize(rng.integers(60, 160, (6, 8, 3), np.uint8), (800, 600)), "desks/desk.png")
    command("scenes add desks --name desks --empty --tag place=desk")
    save(rng.normal(200, 3, (128, 128, 3)).astype(np.uint8), "patches/0.png")
    command("textures add patches --name grain --medium print")


def template_and_profile():
    specimen.generate("samples", count=2, seed=11, workers=1)
    specimen.import_template(specimen.read_dataset("samples"), "imported", specimen.Library())
    specimen.tune("samples", template="imported", name="tuned", trials=0, hold_out=0)


def models():
    request = {"count": 6, "attacks": {"crop-replace": 1}, "paired": True}
    specimen.generate("training", request, seed=3, workers=1)
    specimen.train_detector("training", "trained", arch="test_resnet", pretrained=False, size=64, epochs=2)
    specimen.learn("cut", "training", "learned", preset="small", steps=2, filters=8, blocks=1, size=256)
    onnx.save(onnx.parser.parse_model(REDNESS), "redness.onnx")
    command("detector add redness --onnx redness.onnx --higher-means attack")
    command(
        "detector add vendor --url http://127.0.0.1:9/detect?key=k --higher-means bona-fide --threshold 0.3"
    )


def batch_and_results():
    request = {"profile": "tuned", "portraits": "faces", "attacks": {"inpaint-rewrite": 0.5}, "masks": True}
    specimen.generate("kept/batch", request, count=4, seed=5, workers=1)
    for detector in ("trained", "redness"):
        specimen.score("kept/batch", detector, f"kept/{detector}.csv")
    Path("kept/result.json").write_bytes(command("evaluate kept/redness.csv"))
    for meta in Path("kept").glob("*.meta.json"):  # each names the batch by its full path
        meta.write_text(json.dumps(json.loads(meta.read_text()) | {"data": "batch"}))


def jobs():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = [sys.executable, "-m", "specimen", "serve", "--workers", "1", "--port", str(port), "--json"]
    service = subprocess.Popen(serve, stdout=subprocess.PIPE)
    with service, specimen.Client(f"http://127.0.0.1:{port}") as client:
        try:
            service.stdout.readline()  # it says that it listens
            batch = client.generate(templates=["imported"], count=2, attacks={"crop-replace": 0.5}, seed=2)
            batch.wait()
            scoring = client.submit("scorings", {"data": batch.id, "detector": "redness"})
            scoring.wait()
            evaluation = client.submit("evaluations", {"scorings": [scoring.id], "check_images": 0})
            evaluation.wait()
        finally:
            service.terminate()
    ids = {"batches": batch.id, "scorings": scoring.id, "evaluations": evaluation.id}
    Path("kept/jobs.json").write_text(json.dumps(ids))
    with closing(sqlite3.connect("kept/home/catalogue.sqlite", isolation_level=None)) as catalogue:
        catalogue.execute("DELETE FROM workers")  # they are named after the machine
        catalogue.execute("VACUUM")


def anonymous(member):
    if member.name.endswith(".lock") or Path(member.name).name in ("scratch", "staging", "training"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(archive):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["SPECIMEN_HOME"] = str(Path(folder, "kept", "home"))
        for step in (collections, template_and_profile, models, batch_and_results, jobs):
            step()
        for path in Path("kept").rglob("*"):
            assert path.is_dir() or folder.encode() not in path.read_bytes(), path
        with tarfile.open(archive, "w:xz") as packed:
            packed.add("kept", ".", filter=anonymous)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
