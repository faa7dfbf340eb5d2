"""WebDataset: tar shards in which each image lies beside its labels."""

import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

import orjson

from specimen.exports.source import BatchReader, ExportFile, File

IMAGES_A_SHARD = 1000
_PARTS = {
    # As text, since Hugging Face wants one schema of all JSON, and annotations differ by attack and template.
    "annotation": "annotation.txt",
    "mask_file_name": "mask.png",
    "tamper_mask_file_name": "tamper.png",
}


def webdataset(source: BatchReader) -> Iterator[File]:
    """Readers want the same members in every sample, so among JPEG images a PNG is called `jpg` too."""
    image = min(entry.suffix[1:] for entry in source.entries())
    for split in source.splits:
        entries = source.entries(split)
        for number, first in zip(count(), entries):
            shard = chain([first], islice(entries, IMAGES_A_SHARD - 1))
            yield f"{split}-{number:06}.tar", _tar(source, shard, image)


def _tar(source: BatchReader, entries: Iterable[ExportFile], image: str) -> Iterator[bytes]:
    for entry in entries:
        members = {
            image: source.read(entry.path()),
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
