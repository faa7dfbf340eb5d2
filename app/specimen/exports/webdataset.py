"""WebDataset: tar shards in which each image lies beside its labels."""

import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

import orjson

from specimen.exports.source import BatchReader, ExportFile, File

IMAGES_A_SHARD = 1000
_PARTS = {
    "annotation": "annotation.json",
    "mask_file_name": "mask.png",
    "tamper_mask_file_name": "tamper.png",
}


def webdataset(source: BatchReader) -> Iterator[File]:
    """Readers want the same suffixes in every sample, so JPEG and PNG images go to shards of their own."""
    suffixes = sorted({entry.suffix for entry in source.entries()})
    for split in source.splits:
        for suffix in suffixes:
            prefix = f"{split}-{suffix[1:]}" if len(suffixes) > 1 else split
            entries = (entry for entry in source.entries(split) if entry.suffix == suffix)
            for number, first in zip(count(), entries):
                shard = chain([first], islice(entries, IMAGES_A_SHARD - 1))
                yield f"{prefix}-{number:06}.tar", _tar(source, shard)


def _tar(source: BatchReader, entries: Iterable[ExportFile]) -> Iterator[bytes]:
    for entry in entries:
        members = {
            entry.suffix[1:]: source.read(entry.path()),
            "cls": b"%d" % entry.attacked,
            "json": orjson.dumps(entry.labels),
            **{
                part: source.read(entry.path(column))
                for column, part in _PARTS.items()
                if column in entry.row
            },
        }
        for part, data in members.items():
            header = tarfile.TarInfo(f"{entry.stem}.{part}")
            header.size = len(data)
            yield header.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
