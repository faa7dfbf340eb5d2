"""Where the scored images came from, and the images themselves if they are at hand."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

from specimen.batch.annotation import applied_value
from specimen.batch.folder import CHECKSUMS
from specimen.capture.views import VIEWS
from specimen.core.errors import InputError
from specimen.datasets import Dataset, Item, read_dataset
from specimen.evaluation.results import TrainedOn
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth

_MOST_VARIED = 12
_ILLUSTRATED = re.compile(r"[fmx]-\d+-[a-z-]+-[0-9a-f]{10}")


def trained_on(answers: Answers, split: str | None) -> TrainedOn | None:
    """Of the images that are reported on; None where it is not known."""

    def reported(counts: dict[str, int]) -> int:
        return sum(count for name, count in counts.items() if split in (None, name.lower()))

    if not (meta := answers.meta) or meta.trained_on is None:
        return None
    people = meta.trained_on_people
    return TrainedOn(images=reported(meta.trained_on), people=None if people is None else reported(people))


class Provenance:
    def __init__(self, truth: Truth, answers: Sequence[Answers], key: Dataset | None, keyed: bool) -> None:
        """With any key, the folder that a scores file says it is of is never opened."""
        self._truth = truth
        self._metas = [one.meta for one in answers if one.meta]
        folders = [] if keyed else [meta.data for meta in self._metas if meta.data]
        self._dataset = key
        for folder in dict.fromkeys(folders):
            with suppress(InputError, OSError):  # it has moved since
                self._dataset = self._dataset or read_dataset(folder)

    @cached_property
    def items(self) -> list[Item] | None:
        """One for each row; None unless the data set still holds the images that were scored."""
        truth = self._truth
        if self._dataset is None or truth.names is None:
            return None
        named = {item.file_name: item for item in self._dataset.items}
        items = [named[name] for name in truth.names.texts() if name in named]
        if not np.array_equal([item.label == "attack" for item in items], truth.attack):
            return None
        subjects = truth.columns.get("subject")
        if subjects and subjects.texts() != [str(item.columns.get("subject", "")) for item in items]:
            return None
        return items

    @property
    def manifest(self) -> dict[str, Any] | None:
        """Only a generated batch has one. All other data is private."""
        generated = self._dataset is not None and self._dataset.layout == "batch"
        return self._dataset.manifest if self._dataset and generated and self.items else None

    @property
    def source(self) -> Literal["batch", "outside", "unknown"]:
        return "batch" if self.manifest else "outside" if self.items else "unknown"

    @property
    def guides(self) -> list[str]:
        """The detectors that the batch's profile was tuned to agree with."""
        found = list(((self.manifest or {}).get("profile") or {}).get("guides", ()))
        found += (guide for meta in self._metas if meta.profile for guide in meta.profile.guides)
        if column := self._truth.columns.get("profile_guides"):
            found += (guide for text in column.values for guide in text.split())
        return list(dict.fromkeys(found))

    @property
    def illustrated(self) -> bool:
        if self.manifest:
            return not self.manifest["realistic_portraits"]
        portraits = self._truth.columns.get("portrait")
        return bool(portraits and _ILLUSTRATED.fullmatch(portraits.values[0]))

    @property
    def private(self) -> bool:
        """Outside data, even if it has moved since it was scored. Its file names may be people's names."""
        generated = {"template", "portrait", "pair"} <= self._truth.columns.keys()
        return self.source == "outside" or (self.source == "unknown" and bool(self._metas) and not generated)

    @cached_property
    def grids(self) -> dict[str, list[float]]:
        """The numbers that a batch was matched or balanced on."""
        request = (self.manifest or {}).get("request", {})
        levels = request.get("matched", {}) | request.get("balance", {})
        return {n: sorted(v) for n, v in levels.items() if all(isinstance(one, int | float) for one in v)}

    @property
    def varied(self) -> list[str]:
        """The parameters that a batch's request gave several values."""
        request = (self.manifest or {}).get("request", {})
        drawn = (name for name, choice in request.get("parameters", {}).items() if isinstance(choice, dict))
        names = (*request.get("matched", ()), *request.get("balance", ()), *drawn)
        return [name for name in names if "." in name and name != "attack.strength"][:_MOST_VARIED]

    def parameters(self, names: Sequence[str]) -> dict[str, Column]:
        """Those of these that a batch's annotations have. A cell is empty where one did not apply."""
        cells: dict[str, list[str]] = {name: [] for name in names if "." in name}
        for item in self.items if cells and self.items and self.manifest else ():
            scopes = item.notes().parameters
            for name, texts in cells.items():
                texts.append(applied_value(scopes, name))
        return {name: Column.of(texts) for name, texts in cells.items() if any(texts)}

    def parameter_names(self) -> list[str]:
        one_of_each = {item.attack: item for item in self.items} if self.items and self.manifest else {}
        scopes = (scope for item in one_of_each.values() for scope in item.notes().parameters.items())
        return list(dict.fromkeys(f"{scope}.{name}" for scope, values in scopes for name in values))

    def facts(self) -> dict[str, str]:
        """What lets a reader make the batch again."""
        if not self.manifest:
            return {}
        request = self.manifest["request"]
        facts = {
            "templates": ", ".join(request["templates"]),
            "views": ", ".join(request["views"]),
            "portraits": request["portraits"],
            "scenes": request["scenes"] if any(VIEWS[view].has_scene for view in request["views"]) else None,
            "profile": (self.manifest.get("profile") or {}).get("reference"),
            "seed": str(self.manifest["seed"]),
            "version": self.manifest["versions"]["specimen"],
            "checksum": self.manifest["checksums"][CHECKSUMS],
        }
        return {name: fact for name, fact in facts.items() if fact}
