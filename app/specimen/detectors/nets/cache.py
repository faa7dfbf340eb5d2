"""A frozen backbone's features on disk, so that memory stays flat and no image goes through it twice."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from specimen.core.geometry import Array
from specimen.detectors.examples import Example


class FeatureCache:
    def __init__(self, path: Path, tokens: int) -> None:
        self._tokens = tokens
        self._database = sqlite3.connect(path)
        self._database.execute("CREATE TABLE IF NOT EXISTS features (digest BLOB PRIMARY KEY, data BLOB)")

    def close(self) -> None:
        self._database.close()

    def missing(self, examples: Sequence[Example]) -> list[Example]:
        known = {digest for (digest,) in self._database.execute("SELECT digest FROM features")}
        return [example for example in examples if example.digest not in known]

    def add(self, examples: Sequence[Example], features: Array) -> None:
        rows = [(example.digest, row.tobytes()) for example, row in zip(examples, features, strict=True)]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", rows)

    def read(self, examples: Sequence[Example]) -> Array:
        query = "SELECT data FROM features WHERE digest = ?"
        rows = (self._database.execute(query, (example.digest,)).fetchone()[0] for example in examples)
        return np.frombuffer(bytearray().join(rows), np.float32).reshape(len(examples), self._tokens, -1)
