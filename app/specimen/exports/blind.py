"""A pack for a vendor, which tells nothing of any image; and the key, which stays with the buyer."""

import hmac
from collections.abc import Iterator
from itertools import chain

from specimen.batch.folder import CHECKSUMS
from specimen.core.errors import InputError
from specimen.core.spreadsheets import csv_line
from specimen.exports.source import BatchReader, ExportFile, File

_ASKED = b"""These are synthetic identity documents. Some are bona fide, and some are attacks.

Send back one CSV with the columns file_name and score, and say whether a higher score means an attack or a
bona fide document. An image that is left out counts as an error.
"""


def splits(source: BatchReader) -> list[str]:
    """No figure is reported on the train split, so a vendor's work on it would be wasted."""
    if not (sent := [split for split in source.splits if split != "train"]):
        raise InputError("a blind pack leaves out the train split, and this batch has no other")
    return sent


def blind(source: BatchReader) -> Iterator[File]:
    """In the order of the new names, so that neither an archive nor the files' times show the old one."""
    files = sorted((_name(source, entry), entry.path()) for entry in source.entries(*splits(source)))
    return chain([("README.txt", [_ASKED])], (source.copy(path, f"images/{name}") for name, path in files))


def key(source: BatchReader) -> Iterator[bytes]:
    guides = (source.manifest["profile"] or {}).get("guides")
    for place, entry in enumerate(source.entries(*splits(source))):
        row = {
            "file_name": _name(source, entry),
            **entry.labels,
            "split": entry.split,
            "original": entry.path(),
        }
        row |= {"profile_guides": " ".join(guides)} if guides else {}
        if not place:
            yield csv_line(row)
        yield csv_line(row.values())


def _name(source: BatchReader, entry: ExportFile) -> str:
    """The same at each export. Working it out takes the whole batch with its labels."""
    secret = source.manifest["checksums"][CHECKSUMS].encode()
    return "i" + hmac.digest(secret, entry.path().encode(), "sha256").hex()[:16] + entry.suffix
