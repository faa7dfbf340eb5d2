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
                self.attempt(path)

    def run(self, prefix: str = "") -> None:
        """Those that are due and whose paths begin so. Raises StoreError if any file stays."""
        now, failure = time.time(), None
        due = pending_deletes.c.due_at <= now
        begins = pending_deletes.c.path.startswith(prefix, autoescape=True)
        for row in self.database.read(pending_deletes.select().where(due, begins)):
            try:
                self.files.remove(row.path)
                self.database.run(self.cancel(row.path).where(due))
            except StoreError as error:
                failure = error
        if failure:
            raise failure

    def attempt(self, path: str) -> None:
        """For files that nobody waits to see gone: if they stay, a later sweep removes them."""
        with suppress(StoreError):
            self.run(path)
