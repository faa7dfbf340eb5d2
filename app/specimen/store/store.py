"""All that the service keeps, as one process sees it."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from specimen.core.library import LOCAL_OWNER, Library, bundled
from specimen.core.settings import ServiceSettings, service_settings
from specimen.store.database import WORKER_CONNECTIONS, Database
from specimen.store.datasets import Datasets
from specimen.store.disk import Disk
from specimen.store.files import Files
from specimen.store.history import History
from specimen.store.jobs import Jobs
from specimen.store.keys import Keys
from specimen.store.library import StoredLibrary
from specimen.store.pending_deletes import PendingDeletes
from specimen.store.scratch import Scratch
from specimen.store.workers import Workers


def job_path(id: str, name: str = "") -> str:
    """Within the store."""
    return f"jobs/{id}/{name}".removesuffix("/")


class Store:
    def __init__(self, settings: ServiceSettings, connections: int = WORKER_CONNECTIONS) -> None:
        self.settings = settings
        self.database = Database(settings, connections)
        self.scratch = Scratch(settings.home / "scratch")
        self.files = Files(settings.store or str(settings.home), settings.store_options, self.scratch.path)
        self.disk = Disk(settings.home, self.files.folder)
        self.history = History(self.database)
        self.jobs = Jobs(self.database, self.history)
        self.workers = Workers(self.database, settings.worker_timeout)
        self.datasets = Datasets(self.database)
        self.keys = Keys(self.database)
        self.pending_deletes = PendingDeletes(self.database, self.files)
        self._paths = _path_pattern(settings.home)

    def library(self, owner: str) -> Library:
        """With no store named, it is the command line's own."""
        if not self.settings.store:
            return Library(self.settings.home, owner, self.scratch.path)
        cache = self.settings.home / "cache"
        return StoredLibrary(
            cache, owner, self.scratch.path, database=self.database, pending_deletes=self.pending_deletes
        )

    def without_paths(self, text: str) -> str:
        """For a user: a file's path becomes its path within their upload or asset."""
        return self._paths.sub("", text)

    def tidy_machine(self) -> None:
        """Removes this machine's copies of what was deleted, and what killed processes left."""
        self.scratch.sweep()
        self.disk.keep_reserve()
        if isinstance(library := self.library(LOCAL_OWNER), StoredLibrary):
            library.prune()


@contextmanager
def open_store(connections: int = WORKER_CONNECTIONS) -> Iterator[Store]:
    """As the settings describe it, with the catalogue made or upgraded."""
    store = Store(service_settings(), connections)
    with closing(store.scratch):
        store.database.migrate()
        yield store


def _path_pattern(home: Path) -> re.Pattern[str]:
    roots = (home, Path(__file__).parents[1], bundled("templates").parent)
    part = r"[/\\][\w-]+"
    inner = rf"[/\\](scratch|(cache[/\\])?library){part}{part}"
    return re.compile(rf"(?<![\w/.-])({'|'.join(re.escape(str(r)) for r in roots)})({inner})?(?![\w-])[/\\]?")
