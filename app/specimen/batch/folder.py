"""A batch folder. While it is being made, `.work` holds its request and a receipt for each finished shard."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson

from specimen.batch.annotation import mask_classes
from specimen.batch.plan import Plan
from specimen.batch.planning import resolved
from specimen.batch.request import SPLITS
from specimen.batch.shards import Receipt, Shard, shards_of, write_shard
from specimen.batch.sheet import contact_sheet
from specimen.core.errors import InputError
from specimen.core.files import PARTIAL_SUFFIX, write_whole
from specimen.core.images import encode_jpeg

FORMAT_VERSION = 1
MANIFEST, CHECKSUMS, ROWS, SHEET = "manifest.json", "checksums.sha256", "metadata.jsonl", "contact-sheet.jpg"
WORK = ".work"
_ON_SHEET = 24
_DECIDE_PIXELS = ("specimen", "faker", "numpy", "opencv-python-headless", "pillow", "uharfbuzz")
_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep")


def versions() -> dict[str, str]:
    """Of all that decides an image's bytes."""
    return {name: version(name) for name in _DECIDE_PIXELS}


@dataclass(frozen=True)
class Batch:
    """A batch folder, finished or not."""

    folder: Path

    @property
    def manifest(self) -> dict[str, Any]:
        manifest = orjson.loads((self.folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.folder} was written by a newer Specimen; upgrade it")
        return manifest

    @property
    def finished(self) -> bool:
        return (self.folder / MANIFEST).is_file()

    def rows(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each image's split and row, in record order; of an unfinished batch, as far as it has got."""
        for split, line in self.lines():
            yield split, orjson.loads(line)

    def lines(self) -> Iterator[tuple[str, bytes]]:
        """The same, with each row still as JSON."""
        if not self.finished:
            for number in range(2**31):
                if (receipt := self.receipt(number)) is None:
                    return
                split = next(iter(receipt.checksums)).partition("/")[0]
                yield from ((split, orjson.dumps(row)) for row in receipt.rows)
        for split in SPLITS:
            if (self.folder / split / ROWS).is_file():
                with (self.folder / split / ROWS).open("rb") as file:
                    yield from ((split, line) for line in file)

    def files(self) -> Iterator[str]:
        """The path of every file of a finished batch."""
        yield from (MANIFEST, CHECKSUMS)
        yield from (path for path, _ in self._checksums())

    def order(self) -> dict[str, Any]:
        """The resolved request, and the versions of the code, that an unfinished batch is being made from."""
        return orjson.loads(self._order.read_bytes())

    def claim(self, plan: Plan) -> None:
        """Takes an empty folder for the plan. A folder with the same plan's work is left as it is."""
        order = {"request": resolved(plan), "versions": versions()}
        order = orjson.loads(orjson.dumps(order))
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file; name a new or empty folder")
        present = [path.name for path in self.folder.glob("*") if path.name not in (*_CLUTTER, WORK)]
        if not present and not self._order.exists():
            (self.folder / WORK).mkdir(parents=True, exist_ok=True)
            write_whole(self._order, orjson.dumps(order))
            return
        try:
            found = self.manifest if self.finished else self.order()
            theirs = {key: found[key] for key in order}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.folder} holds other files; name a new or empty folder") from error
        if theirs["request"] != order["request"]:
            keys = sorted(
                k
                for k in {*theirs["request"], *order["request"]}
                if theirs["request"].get(k) != order["request"].get(k)
            )
            raise InputError(
                f"{self.folder} holds a batch with other {', '.join(keys)}; name a new or empty folder"
            )
        if self.finished:
            if damaged := next(
                (path for path, digest in self._checksums() if not self._holds(path, digest)), None
            ):
                raise InputError(
                    f"{self.folder} holds this batch, but {damaged} has changed; name a new folder"
                )
        elif theirs["versions"] != order["versions"]:
            raise InputError(
                f"{self.folder} was begun with other versions of Specimen or its libraries; delete it"
            )

    def receipt(self, number: int) -> Receipt | None:
        try:
            return Receipt(**orjson.loads(self._receipt(number).read_bytes()))
        except (FileNotFoundError, orjson.JSONDecodeError):  # a power cut can leave an empty file
            return None

    def intact(self, number: int) -> Receipt | None:
        """A shard's receipt, if its files are all as they were written."""
        receipt = self.receipt(number)
        return receipt if receipt and all(self._holds(*item) for item in receipt.checksums.items()) else None

    def write(self, plan: Plan, number: int, shard: Shard) -> Receipt:
        receipt = write_shard(plan, shard, self.folder)
        write_whole(self._receipt(number), orjson.dumps(receipt))
        return receipt

    def finish(self, plan: Plan) -> None:
        """Joins the receipts. The manifest comes last, so a folder that has one is whole."""
        if not self.finished:
            self._assemble(plan)
        shutil.rmtree(self.folder / WORK, ignore_errors=True)

    def _assemble(self, plan: Plan) -> None:
        for stray in self.folder.rglob(f"*{PARTIAL_SUFFIX}"):
            stray.unlink(missing_ok=True)
        counts: dict[str, Counter[str]] = {"splits": Counter(), "labels": Counter(), "attacks": Counter()}
        shown: list[bytes] = []
        with (self.folder / CHECKSUMS).open("w", encoding="ascii", newline="\n") as sums:
            for number, shard in enumerate(shards_of(plan)):
                receipt = self.receipt(number)
                assert receipt, f"shard {number} has no receipt"
                with (self.folder / shard.split / ROWS).open("ab" if shard.start else "wb") as file:
                    file.writelines(orjson.dumps(row) + b"\n" for row in receipt.rows)
                sums.writelines(f"{digest}  {path}\n" for path, digest in receipt.checksums.items())
                counts["splits"][shard.split] += len(receipt.rows)
                counts["labels"].update(row["label"] for row in receipt.rows)
                counts["attacks"].update(row["attack"] for row in receipt.rows)
                for row in receipt.rows[: _ON_SHEET - len(shown)]:
                    shown.append((self.folder / shard.split / row["file_name"]).read_bytes())
            height = 250 if plan.request.views == ["template"] else 400
            (self.folder / SHEET).write_bytes(encode_jpeg(contact_sheet(shown, height), 88))
            checksums = {
                path: self._digest(path) for path in (*(f"{s}/{ROWS}" for s in counts["splits"]), SHEET)
            }
            sums.writelines(f"{digest}  {path}\n" for path, digest in checksums.items())
        manifest = {
            "format_version": FORMAT_VERSION,
            "seed": plan.request.seed,
            "counts": {"documents": plan.documents, "images": counts["splits"].total(), **counts},
            "realistic_portraits": plan.assets.portraits.realistic,
            "profile": (stored := plan.assets.profile)
            and {"reference": stored.asset.reference, "guides": stored.profile.guides},
            "mask_classes": mask_classes(plan),
            "checksums": checksums | {CHECKSUMS: self._digest(CHECKSUMS)},
            **self.order(),
        }
        write_whole(self.folder / MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))

    @property
    def _order(self) -> Path:
        return self.folder / WORK / "order.json"

    def _receipt(self, number: int) -> Path:
        return self.folder / WORK / f"{number}.json"

    def _checksums(self) -> Iterator[tuple[str, str]]:
        with (self.folder / CHECKSUMS).open(encoding="ascii") as file:
            for line in file:
                digest, path = line.split()
                yield path, digest

    def _digest(self, path: str) -> str:
        with (self.folder / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _holds(self, path: str, digest: str) -> bool:
        return (self.folder / path).is_file() and self._digest(path) == digest
