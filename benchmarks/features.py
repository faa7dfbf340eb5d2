"""A request for each feature, and the three ways to run one: in Python, by command and on a service."""

import csv
import json
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import specimen
from specimen.cli.flags import flags_of
from specimen.core.images import encode_jpeg, encode_png
from specimen.core.library import bundled
from specimen.operations.operation import Context
from specimen.operations.registry import OPERATIONS, Registration
from specimen.people.portraits.illustrated import Illustrated

SMALL = 24
Feature = tuple[str, str, dict[str, Any]]
"""Its name, its command, and its request. `out` and `report` are names in the current folder."""


def entry_of(command: str) -> Registration:
    return next(entry for entry in OPERATIONS if entry.command == command)


def call(entry: Registration, request: dict[str, Any]) -> None:
    entry.request(**request).run(Context())


def words_of(entry: Registration, request: dict[str, Any]) -> Iterator[str]:
    """The request as a command line."""
    yield from entry.command.split()
    for name, value in request.items():
        flag = flags_of(entry.request, name)[0].split("/")
        if isinstance(value, bool):
            yield flag[not value]
            continue
        values = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        for one in values if isinstance(values, list) else [values]:
            yield from [str(one)] if name in entry.request.arguments else [flag[0], str(one)]


def features(folder: Path, batch: Path, count: int) -> Iterator[Feature]:
    """On a batch of `count` cards with masks, half of them attacks. Each works without those before it."""
    scores, real, read, maps = _answers(folder, batch)
    report = {"report": "report.html", "check_images": 0}
    judged = {"scores": [scores], "key": batch}
    yield "score with baseline", "score", {"data": batch, "detector": "baseline", "out": "scores.csv"}
    yield "evaluate", "evaluate", judged | report
    yield "evaluate as a gate", "evaluate", judged | {"baseline": [scores]} | report
    yield "evaluate with a forecast", "evaluate", judged | {"real": [real]} | report
    yield "evaluate heat maps", "evaluate", judged | {"heatmaps": maps} | report
    yield "evaluate text", "evaluate", {"scores": [read], "key": batch, "task": "ocr"}
    yield "audit", "audit", {"data": batch}
    yield "export", "export", {"batch": batch, "format": "webdataset", "out": "exported"}
    (suite := folder / "suite.json").write_text(json.dumps({"count": count, "attacks": {"copy-move": 0.5}}))
    yield "benchmark", "benchmark", {"detectors": ["baseline"], "suite": suite, "out": "benchmark"}
    if count > SMALL:
        return
    tuned = {"template": "utopia-id", "samples": batch, "name": "timed", "max_samples": 4}
    yield "tune on 4", "tune", tuned
    (profile := folder / "profile.json").write_text('{"format_version": 1, "template": "utopia-id"}')
    yield "profile add", "profile add", {"file": profile, "name": "plain"}
    yield "template import", "template import", {"data": batch, "name": "timed"}
    yield from _collections(folder)
    if find_spec("timm"):
        yield "detector train, 1 epoch", "detector train", {"data": batch, "name": "timed", "epochs": 1}
        yield "compare", "compare", {"first": batch, "second": batch, "network": "resnet18"}
        gan = {"kind": "cut", "data": batch, "name": "timed-gan", "preset": "small", "steps": 2}
        yield "learn, 2 steps", "learn", gan


def _answers(folder: Path, batch: Path) -> tuple[Path, Path, Path, Path]:
    """What a middling detector would give: scores, scores of real images, text, and heat maps."""
    rng, rows = np.random.default_rng(0), [row for _, row in specimen.Batch(batch).rows()]
    (maps := folder / "maps").mkdir()
    scores, texts = [], []
    for row in rows:
        name = row["file_name"]
        scores.append((name, row["label"], rng.uniform(0, 0.7) + 0.3 * (row["label"] == "attack")))
        fields = json.loads((batch / "test" / row["annotation"]).read_bytes())["fields"]
        texts += [(name, key, field["value"]) for key, field in fields.items() if field["kind"] == "text"]
        shutil.copyfile(batch / "test" / row["tamper_mask_file_name"], maps / f"{Path(name).stem}.png")
    real = [(f"real-{n}.jpg", "bona_fide", rng.uniform(0, 0.8)) for n in range(40)]
    scored, read = ("file_name", "label", "score"), ("file_name", "field", "value")
    tables = {"given": [scored, *scores], "real": [scored, *real], "read": [read, *texts]}
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)
    return folder / "given.csv", folder / "real.csv", folder / "read.csv", maps


def _collections(folder: Path) -> Iterator[Feature]:
    def holding(name: str, files: dict[str, bytes]) -> dict[str, Any]:
        (folder / name).mkdir()
        for file, content in files.items():
            (folder / name / file).write_bytes(content)
        return {"folder": folder / name, "name": f"timed-{name}"}

    ids = {f"{n}.png": f"f-30-light-brown-{n:010}" for n in range(8)}
    faces = {file: encode_png(Illustrated().image(id, (280, 360))) for file, id in ids.items()}
    index = "\n".join(["file,sex,age,group", *(f"{file},F,30,north" for file in faces)]).encode()
    yield "portraits add, 8", "portraits add", holding("faces", faces | {"index.csv": index})
    photos = holding("photos", {one.name: one.data for one in specimen.images(count=2, views=["mobile"])})
    yield "scenes add, 2", "scenes add", photos | {"refine": False}
    if find_spec("transformers"):
        yield "scenes add, 2, with Segment Anything", "scenes add", photos | {"refine": True}
    grain = np.random.default_rng(0).integers(200, 210, (800, 800, 3), np.uint8)
    yield (
        "textures add",
        "textures add",
        holding("grain", {"a.jpg": encode_jpeg(grain)}) | {"medium": "print"},
    )
    yield (
        "fonts add",
        "fonts add",
        holding("fonts", {"a.ttf": min(bundled("fonts").rglob("*.ttf")).read_bytes()}),
    )
