"""A batch folder. While it is being made, `.work` holds its request and a receipt for each finished shard."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson

from specimen.batch.annotation import mask_classes
from specimen.batch.contact_sheet import contact_sheet
from specimen.batch.shards import Receipt, Shard, shards_of, write_shard
from specimen.capture.views import VIEWS
from specimen.core.errors import InputError, SpecimenError
from specimen.core.files import PARTIAL_SUFFIX, write_whole
from specimen.core.images import encode_jpeg
from specimen.core.library import Library
from specimen.plan.records import Plan
from specimen.plan.request import SPLITS, Request
from specimen.plan.resolve import make_plan, resolved

FORMAT_VERSION = 1
MANIFEST, CHECKSUMS, ROWS, SHEET = "manifest.json", "checksums.sha256", "metadata.jsonl", "contact-sheet.jpg"
WORK = ".work"
_ON_SHEET = 24
_DECIDE_PIXELS = (
    "specimen",
    "faker",
    "imagecodecs",
    "numpy",
    "opencv-python-headless",
    "pillow",
    "uharfbuzz",
)
_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep")


def versions() -> dict[str, str]:
    """Of all that decides an image's bytes."""
    return {name: version(name) for name in _DECIDE_PIXELS}


def order_of(plan: Plan) -> dict[str, Any]:
    """All that another process needs to make the same plan, as it reads back from JSON."""
    return orjson.loads(orjson.dumps({"request": resolved(plan), "versions": versions()}))


def plan_of(order: dict[str, Any], library: Library) -> Plan:
    if order["versions"] != versions():
        raise SpecimenError(
            "the batch was begun with other versions of Specimen or its libraries; start it again"
        )
    return make_plan(Request.model_validate(order["request"]), library, check=False)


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
        if not self.finished:
            for receipt in map(self.receipt, range(2**31)):
                if receipt is None:
                    return
                yield from ((receipt.split, row) for row in receipt.rows)
        for split in SPLITS:
            if (self.folder / split / ROWS).is_file():
                with (self.folder / split / ROWS).open("rb") as file:
                    yield from ((split, orjson.loads(line)) for line in file)

    def order(self) -> dict[str, Any]:
        """The resolved request, and the versions of the code, that an unfinished batch is being made from."""
        return orjson.loads(self._order.read_bytes())

    def claim(self, plan: Plan) -> None:
        """Takes an empty folder for the plan. A folder with the same plan's work is left as it is."""
        order = order_of(plan)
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
        @cache
        def made(folder: str) -> Path:
            for level in (Path(folder).parent, folder):  # never the root: it is gone if the batch was deleted
                (self.folder / level).mkdir(exist_ok=True)
            return self.folder / folder

        def put(name: str, data: bytes) -> None:
            folder, _, file = name.rpartition("/")
            write_whole(made(folder) / file, data)

        receipt = write_shard(plan, shard, put)
        write_whole(self._receipt(number), orjson.dumps(receipt))
        return receipt

    def finish(self, plan: Plan) -> None:
        """Joins the receipts. The manifest comes last, so a folder that has one is whole."""
        if not self.finished:
            self._assemble(plan)
        shutil.rmtree(self.folder / WORK, ignore_errors=True)

    def discard(self) -> None:
        """Removes all that an unfinished run wrote."""
        for name in (*SPLITS, WORK):
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def _assemble(self, plan: Plan) -> None:
        for stray in self.folder.rglob(f"*{PARTIAL_SUFFIX}"):
            stray.unlink(missing_ok=True)
        receipts = map(self.receipt, range(len(shards_of(plan))))
        write_index(self.folder, plan, self.order(), receipts, lambda path: (self.folder / path).read_bytes())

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

    def _holds(self, path: str, digest: str) -> bool:
        return (self.folder / path).is_file() and _digest(self.folder / path) == digest


def write_index(
    folder: Path,
    plan: Plan,
    order: dict[str, Any],
    receipts: Iterable[Receipt | None],
    read: Callable[[str], bytes],
) -> None:
    """The rows, checksums, contact sheet and, last, the manifest. `read` gives an image by its path."""
    counts: dict[str, Counter[str]] = {
        key: Counter() for key in ("splits", "labels", "attacks", "templates", "held_back_by")
    }
    held_back = 0
    shown: list[bytes] = []
    with (folder / CHECKSUMS).open("w", encoding="ascii", newline="\n") as sums:
        for shard, receipt in zip(shards_of(plan), receipts, strict=True):
            assert receipt, f"{shard} has no receipt"
            (folder / shard.split).mkdir(exist_ok=True)
            with (folder / shard.split / ROWS).open("ab" if shard.start else "wb") as file:
                file.writelines(orjson.dumps(row) + b"\n" for row in receipt.rows)
            sums.writelines(f"{digest}  {path}\n" for path, digest in receipt.checksums.items())
            counts["splits"][shard.split] += len(receipt.rows)
            counts["labels"].update(row["label"] for row in receipt.rows)
            counts["attacks"].update(row["attack"] for row in receipt.rows)
            counts["templates"].update(row["template"] for row in receipt.rows)
            counts["held_back_by"].update(key for keys in receipt.held_back for key in keys)
            held_back += len(receipt.held_back)
            for row in receipt.rows[: _ON_SHEET - len(shown)]:
                shown.append(read(f"{shard.split}/{row['file_name']}"))
        height = 250 if all(VIEWS[view].flat for view in plan.request.views) else 400
        (folder / SHEET).write_bytes(encode_jpeg(contact_sheet(shown, height), 88))
        checksums = {
            path: _digest(folder / path) for path in (*(f"{s}/{ROWS}" for s in counts["splits"]), SHEET)
        }
        sums.writelines(f"{digest}  {path}\n" for path, digest in checksums.items())
    manifest = {
        "format_version": FORMAT_VERSION,
        "seed": plan.request.seed,
        "counts": {
            "documents": plan.documents,
            "images": counts["splits"].total(),
            "held_back": held_back,
            **counts,
        },
        "realistic_portraits": plan.assets.portraits.realistic,
        "profile": (stored := plan.assets.profile)
        and {"reference": " + ".join(stored.references), "guides": stored.profile.guides},
        "mask_classes": mask_classes(plan),
        "checksums": checksums | {CHECKSUMS: _digest(folder / CHECKSUMS)},
        **order,
    }
    write_whole(folder / MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))


def held_back_notice(counts: Mapping[str, Any]) -> str:
    """A sentence for a person, from a manifest's counts; empty if every image is as it was asked for."""
    if not counts.get("held_back"):
        return ""
    names = ", ".join(f"{key} in {count:,}" for key, count in counts["held_back_by"].items())
    return (
        f"In {counts['held_back']:,} of the images a parameter was held back, "
        f"so that a legend or an attack still shows: {names}.\n"
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
