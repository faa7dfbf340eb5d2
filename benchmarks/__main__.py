"""Times each feature through the Python API, the command line and the service.

    python -m benchmarks [generating] [starting] [planning] [scaling] [features] [suite]
                         [--quick] [--only WORD]...

`--quick` makes the large sizes a tenth and leaves out what needs torch. `--only` keeps the jobs and features
whose names hold a word. A study is made of these features, and takes too long to be timed here.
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
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import cv2
import psutil
from benchmarks import features
from benchmarks.servers import ended, laptop, submit
from faker import Faker

import specimen
from specimen.capture.views import VIEWS
from specimen.client.remote import run_on
from specimen.core.images import encode_jpeg
from specimen.core.process import prepare_process
from specimen.operations.registry import Registration
from specimen.template.catalogue import bundled_names

SMALL, SEED = 10, 20270104
_BORN = datetime(2005, 1, 1)
JOBS = {
    "card": ({}, 2000),
    "inpaint-rewrite": ({"attacks": {"inpaint-rewrite": 1}}, 1000),
    "crop-replace": ({"attacks": {"crop-replace": 1}}, 1000),
    "A4 scan": ({"views": ["scan"]}, 200),
    "phone photo": ({"views": ["mobile"]}, 200),
    "phone photo, 12 megapixels": (
        {"views": ["mobile"], "parameters": {"mobile.width": 3000, "mobile.height": 4000}},
        50,
    ),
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


def _needs_torch(feature: str) -> bool:
    return any(word in feature for word in ("train", "compare", "learn", "Segment"))


def _cost(request: dict[str, object]) -> int:
    return sum(VIEWS[view].cost for view in request.get("views", ["template"]))


def line(*cells: object) -> None:
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


class Bench:
    def __init__(self, folder: Path, quick: bool, only: list[str]) -> None:
        self.folder, self.quick, self.scale, self._only = folder, quick, 0.1 if quick else 1, only
        self._card = cv2.resize(next(specimen.images()).pixels, (1134, 716))

    def unit(self) -> float:
        return timed(
            lambda: cv2.imencode(".jpg", self._card, [cv2.IMWRITE_JPEG_QUALITY, 70]), time.process_time, 60
        )

    def wants(self, name: str) -> bool:
        return not self._only or any(word in name for word in self._only)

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
        """CPU seconds and units for each image, from the first shard to the last: the least of a few runs."""
        count, times, units = max(int(request["count"]) // 5, 48 // _cost(request)), [], []
        specimen.generate(self.fresh(), request, count=count, workers=1)  # assets load once
        for part in range(1, 3 if self.quick else 6):
            marks = []

            def mark(done: int, _: int, marks: list[tuple[float, int]] = marks) -> None:
                marks.append((time.process_time(), done))

            units.append(self.unit())
            specimen.generate(self.fresh(), request, count=count, seed=SEED + part, workers=1, progress=mark)
            times.append((marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1]))
        return min(times), min(times) / min(units)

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
                if not self.wants(name):
                    continue
                small, large = (keys | {"seed": SEED, "count": n} for n in (SMALL, round(count * self.scale)))
                pixels = next(specimen.images(small)).pixels
                bare = timed(lambda pixels=pixels: encode_jpeg(pixels, 85), time.process_time, 20)
                seconds, units = self.by_library(large)
                quick, slow = ((self.by_command(one, 2)[0], by_service(one)) for one in (small, large))
                line(name, 1000 * bare, 1000 * seconds, units, *quick, large["count"], *slow)
            preview = timed(lambda: service.http.post("/v1/preview", json={"seed": time.time_ns()}), times=41)
            line("A preview, ms", 1000 * preview)

    def starting(self) -> None:
        line("Command", "By the clock, s", "CPU, s")
        for name, work in (
            ("--help", lambda: command("--help")),
            ("One image", lambda: self.by_command({"count": 1}, 1)),
        ):
            line(name, timed(work, times=3), timed(work, lambda: sum(os.times()[2:4]), times=3))

    def planning(self) -> None:
        """A file in which no two people have one surname."""
        rows, fake, seconds, units = round(50_000 * self.scale), Faker("en_GB"), [], []
        fake.seed_instance(SEED)
        people = (
            ",".join((fake.last_name() + fake.lexify("???"), fake.first_name(), fake.date("%Y-%m-%d", _BORN)))
            for _ in range(rows)
        )
        (file := self.folder / "people.csv").write_text("\n".join(["surname,given_names,born", *people]))
        for _ in range(3):
            units.append(self.unit())
            seconds.append(timed(lambda: specimen.images(metadata=file), time.process_time) / rows)
        line("Rows", "µs a row", "Units")
        line(rows, 1e6 * min(seconds), f"{min(seconds) / min(units):.3f}")

    def scaling(self) -> None:
        line("Cards", "Workers", "Seconds", "Peak MB")
        for count, workers in ((1000, 1), (5000, 1), (5000, 2)):
            request = {"count": round(count * self.scale), "seed": SEED}
            line(request["count"], workers, *self.by_command(request, workers))
        line("Every view and 10 templates", 1, *self.by_command(self._everything(), 1))

    def suite(self) -> None:
        """`benchmark` with the bundled detector: from nothing, and again once its images are kept."""
        line("Images", "Seconds", "CPU seconds", "Units", "Peak MB")
        for images in ("made", "kept"):
            unit, used, start = self.unit(), sum(os.times()[2:4]), time.perf_counter()
            memory = command("benchmark", "--detector", "baseline", "--out", self.fresh())
            seconds, used = time.perf_counter() - start, sum(os.times()[2:4]) - used
            line(images, seconds, used, round(2 * used / (unit + self.unit())), memory)

    def features(self) -> None:
        """The service is asked through the client, so its times include sending the inputs."""
        line("Feature", "Images", "Library, s", "Command, s", "Service, s")
        with laptop(1) as service:
            for count in (features.SMALL, round(1000 * self.scale)):
                (folder := self.folder / f"inputs-{count}").mkdir()
                request = {"count": count, "seed": SEED, "attacks": {"inpaint-rewrite": 0.5}, "masks": True}
                batch = specimen.generate(folder / "batch", request).folder
                ended(service.http, job := submit(service.http, "batches", request))
                for name, words, asked in features.features(folder, batch, count):
                    if self.wants(name) and not (self.quick and _needs_torch(name)):
                        # There the batch is the service's own.
                        there = {k: job.rpartition("/")[2] if v is batch else v for k, v in asked.items()}
                        line(
                            name,
                            count,
                            *self._three_ways(features.entry_of(words), asked, there, service.url),
                        )

    def _three_ways(
        self, entry: Registration, asked: dict[str, Any], there: dict[str, Any], url: str
    ) -> Iterator[float]:
        """Each begins with an empty home, so that none finds what another has cached."""
        for work in (
            lambda: features.call(entry, asked),
            lambda: command(*features.words_of(entry, asked)),
            lambda: run_on(url, entry, entry.request(**there), lambda _: None),
        ):
            with (
                tempfile.TemporaryDirectory(dir=self.folder) as place,
                chdir(place),
                patch.dict(os.environ, SPECIMEN_HOME=f"{place}/home"),
            ):
                yield timed(work)

    def _everything(self) -> dict[str, object]:
        views = ["template", "scan", "mobile"]
        return {"count": round(150 * self.scale), "templates": list(bundled_names()), "views": views}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", default=["generating", "starting", "planning", "scaling", "features", "suite"]
    )
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", action="append", default=[], metavar="WORD")
    asked = parser.parse_args()
    prepare_process()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPECIMEN_HOME"] = f"{scratch}/home"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        bench = Bench(Path(scratch), asked.quick, asked.only)
        for part in asked.parts:
            print(f"\n{part}: a unit is {1000 * bench.unit():.2f} ms")
            getattr(bench, part)()


if __name__ == "__main__":
    main()
