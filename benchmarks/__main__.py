"""Times each feature through the Python API, the command line and the service.

    python -m benchmarks [generating] [starting] [scaling] [features] [quick] [--scale 1]

Run it on an idle machine. A unit is the CPU time of OpenCV's JPEG encode of a 1134×716 card at quality 70.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import cv2
import psutil
from benchmarks.servers import ended, laptop, submit

import specimen
from specimen.core.images import encode_jpeg
from specimen.core.process import prepare_process
from specimen.template.catalogue import bundled_names

SMALL, SEED = 10, 20270104
JOBS = {
    "card": ({}, 2000),
    "inpaint-rewrite": ({"attacks": {"inpaint-rewrite": 1}}, 1000),
    "crop-replace": ({"attacks": {"crop-replace": 1}}, 1000),
    "A4 scan": ({"views": ["scan"]}, 200),
    "phone photo": ({"views": ["mobile"]}, 200),
    "print, photographed": ({"views": ["mobile"], "attacks": {"print": 1}}, 150),
    "screen, photographed": ({"views": ["mobile"], "attacks": {"screen": 1}}, 150),
}


def timed(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter, times: int = 1
) -> float:
    def once() -> float:
        start = clock()
        work()
        return clock() - start

    return median(once() for _ in range(times))


def command(*arguments: object) -> float:
    """Runs it, and gives the most memory that one of its processes was seen with, in MB."""
    line = [sys.executable, "-m", "specimen", *map(str, arguments)]
    sizes, over = [0], threading.Event()

    def watch() -> None:
        with suppress(psutil.Error):
            while not over.wait(0.25):
                sizes.extend(one.memory_info().rss for one in (process, *process.children()))

    with psutil.Popen(line, stdout=subprocess.DEVNULL) as process:
        threading.Thread(target=watch).start()
    over.set()
    assert process.returncode == 0, line
    return max(sizes) / 1e6


def line(*cells: object) -> None:
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


class Bench:
    def __init__(self, folder: Path, scale: float) -> None:
        self.folder, self.scale = folder, scale
        self._card = cv2.resize(next(specimen.images()).pixels, (1134, 716))

    def unit(self) -> float:
        return timed(
            lambda: cv2.imencode(".jpg", self._card, [cv2.IMWRITE_JPEG_QUALITY, 70]), time.process_time, 60
        )

    def fresh(self) -> Path:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        return self.folder / "out"

    def by_command(self, request: dict[str, object], workers: int) -> tuple[float, float]:
        """Seconds and MB."""
        (self.folder / "request.json").write_text(json.dumps(request))
        out, start = self.fresh(), time.perf_counter()
        memory = command(
            "generate", "--request", self.folder / "request.json", "--out", out, "--workers", workers
        )
        return time.perf_counter() - start, memory

    def by_library(self, request: dict[str, object]) -> tuple[float, float]:
        """CPU seconds and units for each image, from the first shard to the last: medians of five batches."""
        count, parts = max(SMALL, int(request["count"]) // 5), []
        specimen.generate(self.fresh(), request, count=count, workers=1)  # assets load once
        for part in range(1, 6):
            unit, marks = self.unit(), []

            def mark(done: int, _: int, marks: list[tuple[float, int]] = marks) -> None:
                marks.append((time.process_time(), done))

            specimen.generate(self.fresh(), request, count=count, seed=SEED + part, workers=1, progress=mark)
            each = (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1])
            parts.append((each, 2 * each / (unit + self.unit())))
        return tuple(map(median, zip(*parts, strict=True)))

    def generating(self) -> None:
        """The library on one core, by CPU time; the others with two workers, by the clock."""
        line(
            "Job",
            "Bare encode, ms",
            "Library, ms",
            "Units",
            "Command: 10, s",
            "Service: 10, s",
            "Large",
            "Command, s",
            "Service, s",
        )
        with laptop(2) as service:

            def by_service(request: dict[str, object]) -> float:
                start = time.perf_counter()
                ended(service.http, job := submit(service.http, "batches", request))
                seconds = time.perf_counter() - start
                service.http.delete(job)
                return seconds

            for name, (keys, count) in JOBS.items():
                small, large = (keys | {"seed": SEED, "count": n} for n in (SMALL, round(count * self.scale)))
                pixels = next(specimen.images(small)).pixels
                bare = timed(lambda pixels=pixels: encode_jpeg(pixels, 85), time.process_time, 20)
                seconds, units = self.by_library(large)
                quick, slow = ((self.by_command(one, 2)[0], by_service(one)) for one in (small, large))
                line(name, 1000 * bare, 1000 * seconds, units, *quick, large["count"], *slow)
            preview = timed(lambda: service.http.post("/v1/preview", json={"seed": time.time_ns()}), times=41)
            line("A preview, ms", 1000 * preview)

    def starting(self) -> None:
        line("--help, s", timed(lambda: command("--help"), times=7))
        line("One image by the command, s", median(self.by_command({"count": 1}, 1)[0] for _ in range(5)))

    def scaling(self) -> None:
        line("Cards", "Workers", "Seconds", "Peak MB")
        for count, workers in ((1000, 1), (5000, 1), (5000, 2)):
            request = {"count": round(count * self.scale), "seed": SEED}
            line(request["count"], workers, *self.by_command(request, workers))
        line("Every view and 10 templates", 1, *self.by_command(self._everything(), 1))

    def quick(self) -> None:
        """`benchmark` with the bundled detector: from nothing, and again once its images are kept."""
        line("Images", "Seconds", "CPU seconds", "Units", "Peak MB")
        for images in ("made", "kept"):
            unit, used, start = self.unit(), sum(os.times()[2:4]), time.perf_counter()
            memory = command("benchmark", "--detector", "baseline", "--out", self.fresh())
            seconds, used = time.perf_counter() - start, sum(os.times()[2:4]) - used
            line(images, seconds, used, round(2 * used / (unit + self.unit())), memory)

    def features(self) -> None:
        line("Feature", "Images", "Library, s", "Command, s", "Service, s")
        with laptop(1) as service:
            for count in (20, round(1000 * self.scale)):
                request = {"count": count, "seed": SEED, "attacks": {"inpaint-rewrite": 0.5}}
                batch = specimen.generate(self.folder / f"batch-{count}", request).folder
                ended(service.http, job := submit(service.http, "batches", request))
                self._features(batch, count, service.http, job)

    def _features(self, batch: Path, count: int, http: object, job: str) -> None:
        def served(kind: str, request: object = None, **options: object) -> None:
            ended(http, submit(http, kind, request, **options))

        id, scores = job.rpartition("/")[2], batch.with_suffix(".csv")
        specimen.score(
            batch, specimen.from_callable(lambda p: p.std() % 1, name="any", higher_means="attack"), scores
        )
        features = {
            "audit": (
                lambda: specimen.audit(batch),
                ("audit", batch),
                lambda: served("audits", {"data": id}),
            ),
            "evaluate": (
                lambda: specimen.evaluate(scores, report=self.folder / "report.html"),
                ("evaluate", scores, "--report", self.folder / "report.html"),
                lambda: served("evaluations", data={"data": id}, files={"scores": scores.read_bytes()}),
            ),
            "export": (
                lambda: specimen.export(batch, "webdataset", self.fresh()),
                ("export", batch, "--format", "webdataset", "--out", self.folder / "out"),
                lambda: http.get(f"{job}/exports/webdataset").raise_for_status(),
            ),
        }
        if count < 100:
            asked = {"template": "utopia-id", "name": "timed", "max_samples": 4}
            features["tune on 4"] = (
                lambda: specimen.tune(batch, **asked),
                (
                    "tune",
                    "--samples",
                    batch,
                    "--no-report",
                    *(f"--{k.replace('_', '-')}={v}" for k, v in asked.items()),
                ),
                lambda: served("tunings", asked | {"samples": id}),
            )
        for name, (library, arguments, remote) in features.items():
            here = timed(library)
            self.fresh()
            line(name, count, here, timed(lambda arguments=arguments: command(*arguments)), timed(remote))

    def _everything(self) -> dict[str, object]:

        views = ["template", "scan", "mobile"]
        return {"count": round(150 * self.scale), "templates": list(bundled_names()), "views": views}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", default=["generating", "starting", "scaling", "features", "quick"]
    )
    parser.add_argument("--scale", type=float, default=1, help="of the large sizes")
    asked = parser.parse_args()
    prepare_process()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPECIMEN_HOME"] = f"{scratch}/home"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        bench = Bench(Path(scratch), asked.scale)
        for part in asked.parts:
            print(f"\n{part}: a unit is {1000 * bench.unit():.2f} ms")
            getattr(bench, part)()


if __name__ == "__main__":
    main()
