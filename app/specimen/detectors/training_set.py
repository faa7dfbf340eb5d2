"""Recognises the images that a detector was trained on, without telling anyone who was among them.

A plain list of hashes would let anyone who holds one person's file test for it. So each file's hash is keyed,
and the key is not stored. One file of each person leads to it, but hidden, so that it looks like any other
number until the file of a second person leads to the same. Only who has part of the training data can ask.
"""

import hashlib
import hmac
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict

from specimen.core.options import Strict
from specimen.core.permissions import write_private
from specimen.datasets import Dataset, Item
from specimen.datasets.people import people_of

FILE = "training-set.json"
_SIZE = 16  # bytes of a key
_SLOTS_A_PERSON = 8
_INVENTED = re.compile(r"[0-9a-f]{12}")  # the subject that we make up for a generated person
_OPEN_KEY = bytes(_SIZE)


@dataclass(frozen=True)
class Overlap:
    """By split, or under "" for none: how many images were trained on, and how many show such a person."""

    images: dict[str, int]
    people: dict[str, int]


class TrainingSet(Strict):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format_version: Literal[1] = 1
    slots: bytes
    """Hidden keys among noise. Empty for a generated batch, which shows no real person."""
    tags: bytes

    @classmethod
    def of(cls, dataset: Dataset, items: Sequence[Item], digests: Sequence[bytes]) -> "TrainingSet":
        """`digests` are the SHA-256 of each item's file."""
        if dataset.layout == "batch":
            people = (subject.encode() for item in items if _INVENTED.fullmatch(subject := _subject(item)))
            return cls(slots=b"", tags=_tags(_OPEN_KEY, [*digests, *people]))
        secret = b"".join(sorted(digests))
        key = _tag(b"key", secret)
        firsts = dict(zip(people_of(items).tolist(), digests, strict=True))
        slots = bytearray(hashlib.shake_256(secret).digest(_SIZE * _SLOTS_A_PERSON * len(firsts)))
        for digest in firsts.values():
            slots[_slot(digest, slots)] = _masked(key, digest)
        return cls(slots=bytes(slots), tags=_tags(key, digests))

    @classmethod
    def load(cls, folder: Path) -> "TrainingSet | None":
        return cls.model_validate_json((folder / FILE).read_bytes()) if (folder / FILE).is_file() else None

    def save(self, folder: Path) -> None:
        write_private(folder / FILE, self.model_dump_json().encode())

    def overlap(self, items: Sequence[Item], digests: Sequence[bytes]) -> Overlap:
        key = self._key(digests)
        tags = {self.tags[at : at + _SIZE] for at in range(0, len(self.tags), _SIZE)} if key else set()
        trained = [_tag(key, digest) in tags for digest in digests]
        persons = people_of(items).tolist()
        rows = list(zip(items, trained, persons, strict=True))
        met = {person for item, seen, person in rows if seen or _tag(key, _subject(item).encode()) in tags}
        images, known = Counter[str](), Counter[str]()
        for item, seen, person in rows:
            images[item.split or ""] += seen
            known[item.split or ""] += person in met
        return Overlap(dict(images), dict(known))

    def _key(self, digests: Sequence[bytes]) -> bytes:
        """Empty unless the files of two people lead to it."""
        if not self.slots:
            return _OPEN_KEY
        led_to = Counter(_masked(self.slots[_slot(digest, self.slots)], digest) for digest in set(digests))
        return next((key for key, files in led_to.items() if files > 1), b"")


def _subject(item: Item) -> str:
    return str(item.columns.get("subject", ""))


def _tag(key: bytes, value: bytes) -> bytes:
    return hmac.digest(key, value, "sha256")[:_SIZE]


def _tags(key: bytes, values: Sequence[bytes]) -> bytes:
    return b"".join(sorted({_tag(key, value) for value in values}))


def _slot(digest: bytes, slots: bytes | bytearray) -> slice:
    start = int.from_bytes(digest[:_SIZE]) % (len(slots) // _SIZE) * _SIZE
    return slice(start, start + _SIZE)


def _masked(value: bytes, digest: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(value, digest[_SIZE:], strict=True))
