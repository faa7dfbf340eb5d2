"""Files that must go. They are noted first, so that no crash and no outage leaves them behind."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from specimen.store.database import Database
from specimen.store.files import Files, StoreError
from specimen.store.schema import pending_deletes

_UPLOAD_SECONDS = 6 * 3600


@dataclass(frozen=True)
class PendingDeletes:
    database: Database
    files: Files

    def add(self, path: str, delay: float = 0) -> Any:
        """A statement, to run in the transaction that forgets the files."""
        return self.database.upsert(pending_deletes, path=path, due_at=time.time() + delay)

    def cancel(self, path: str) -> Any:
        """A statement, to run in the transaction that records the files."""
        return pending_deletes.delete().where(pending_deletes.c.path == path)

    @contextmanager
    def provisional(self, path: str) -> Iterator[None]:
        """What the block writes at `path` is removed, unless it cancels the deletion."""
        self.database.run(self.add(path, _UPLOAD_SECONDS))
        try:
            yield
        finally:
            if self.database.read(pending_deletes.select().where(pending_deletes.c.path == path)):
                self.database.run(self.add(path))
                self.run(path)

    def run(self, path: str) -> None:
        """If the store is away, a later sweep does it."""
        began = time.time()
        with suppress(StoreError):
            self.files.remove(path)
            self.database.run(self.cancel(path).where(pending_deletes.c.due_at <= began))

    def sweep(self) -> None:
        for row in self.database.read(
            pending_deletes.select().where(pending_deletes.c.due_at <= time.time())
        ):
            self.run(row.path)
