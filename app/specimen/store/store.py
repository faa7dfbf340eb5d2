"""The service's state under one home folder."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from specimen.core.library import Library
from specimen.store.catalogue import Catalogue
from specimen.store.database import connect


@dataclass(frozen=True)
class Store:
    home: Path
    catalogue: Catalogue

    @classmethod
    def open(cls, home: Path) -> "Store":
        home.mkdir(parents=True, exist_ok=True)
        return cls(home, Catalogue(connect(home)))

    def library(self, owner: str) -> Library:
        return Library(self.home, owner)

    def folder(self, job: str) -> Path:
        return self.home / "jobs" / job

    def remove(self, job: str) -> None:
        """The row goes first: files without one are swept at the next start."""
        self.catalogue.remove(job)
        shutil.rmtree(self.folder(job), ignore_errors=True)

    def sweep(self) -> None:
        """Removes what a killed service left of jobs that it was adding or deleting."""
        for folder in (self.home / "jobs").glob("*"):
            if self.catalogue.get(folder.name) is None:
                shutil.rmtree(folder, ignore_errors=True)
