"""What the heaviest requests cost the API, in CPU time and in memory.

    python -m benchmarks.heavy_requests

The targets are 1 s and 200 MB. Memory is the peak during the request, less what the API had before it.
It needs Linux, which can report that peak.
"""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.servers import laptop

import specimen
from specimen.core.library import bundled


def people(rows: int) -> dict[str, Any]:
    lines = (f"Lind{''.join(chr(97 + int(d)) for d in str(n))},Eva,F,1980-01-02" for n in range(rows))
    return {"files": {"metadata": "\n".join(["surname,given_names,sex,birth_date", *lines]).encode()}}


def requests() -> Iterator[tuple[str, str, int, dict[str, Any]]]:
    """The name, the route, how many are sent at once, and what is sent."""

    def shown(view: str, **parameters: int) -> dict[str, Any]:
        return {"json": {"views": [view], "parameters": {f"{view}.{k}": v for k, v in parameters.items()}}}

    paired = {"paired": True, "attacks": {"copy-move": 0.5}}
    yield "Preview of a card", "preview", 1, {"json": {}}
    yield "Preview of a scan at 470 dpi", "preview", 1, shown("scan", dpi=470)
    yield "Preview of a photo of 1700×3000", "preview", 1, shown("mobile", width=1700, height=3000)
    yield "Six such previews at once", "preview", 6, shown("mobile", width=1700, height=3000)
    yield "Preview of a scan at 1200 dpi", "preview", 1, shown("scan", dpi=1200)
    yield "Preview with 10,000 rows", "preview", 1, people(10_000)
    yield "Preview of 1,000,000 paired documents", "preview", 1, {"json": paired | {"count": 1_000_000}}
    yield "Batch of 1,000 rows", "batches", 1, people(1000)
    yield "Batch of 24,000 rows", "batches", 1, people(24_000)
    yield "Batch of 250,000 rows", "batches", 1, people(250_000)
    rows = [{"surname": "Lind", "given_names": "Eva" * 30, "born": "1980-01-02", "note": "a" * 80}] * 250_000
    yield "The same as 60 MB of JSON", "batches", 1, {"content": json.dumps({"rows": rows})}
    yield "Batch of 1,000,000 paired documents", "batches", 1, {"json": paired | {"count": 1_000_000}}
    yield "Batch of 2,000,000 paired documents", "batches", 1, {"json": paired | {"count": 2_000_000}}
    card = next(specimen.images(count=1, views=["scan"])).data
    yield "Scoring one A4 scan with `baseline`", "detectors/baseline/score", 1, {"files": {"image": card}}
    scans = {f"real/{number}.jpg": card + bytes(number) for number in range(500)}
    yield "A zip of 500 scans", "datasets", 1, {"data": {"name": "scans"}, "files": {"file": _zipped(scans)}}
    own = {path.name: path.read_bytes() for path in (bundled("templates") / "utopia-passport").iterdir()}
    own["template.toml"] = own["template.toml"].replace(b'"utopia-passport"', b'"own"')
    yield "Adding a template", "templates", 1, {"files": {"folder": _zipped(own)}}


def _zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def main() -> None:
    print("| Request | Answer | CPU, s | Memory, MB |\n|---|---|---|---|")
    with laptop(0) as api, ThreadPoolExecutor(6) as pool:
        assert api.process
        process = Path("/proc", str(api.process.pid))

        def megabytes(key: str) -> float:
            return int(re.findall(rf"{key}:\s*(\d+)", (process / "status").read_text())[0]) / 1000

        for name, route, times, sent in requests():
            (process / "clear_refs").write_text("5")  # forgets the peak
            before, cpu = megabytes("VmRSS"), api.own_cpu_seconds()
            answers = [pool.submit(api.http.post, f"/v1/{route}", **sent) for _ in range(times)]
            status = max(answer.result().status_code for answer in answers)
            seconds, more = (api.own_cpu_seconds() - cpu) / times, megabytes("VmHWM") - before
            name += f" ({len(sent['files']['file']) / 1e6:.0f} MB)" if route == "datasets" else ""
            print(f"| {name} | {status} | {seconds:.2f} | {more:.0f} |", flush=True)


if __name__ == "__main__":
    main()
