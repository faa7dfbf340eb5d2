"""Divides a data set into training and validation, so that no person is in both."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from specimen.core.errors import InputError, Problem
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item
from specimen.datasets.people import people_of
from specimen.detectors.scorer import probe_of
from specimen.detectors.transforms import image_format

VALIDATION_SHARE = 0.2
_TRIES = 50


@dataclass(frozen=True)
class Example:
    item: Item
    attack: bool
    digest: bytes  # of the file, which is all that decides the network's input
    covered: bool = False
    """Whether parts of it are covered, in a way that the digest decides."""


def with_covered(examples: Sequence[Example], limit: int) -> list[Example]:
    """With up to three covered copies of each, and up to `limit` in all, spread over the set."""
    order = sorted(examples, key=lambda example: example.digest)
    copies = (
        Example(one.item, one.attack, hashlib.sha256(one.digest + bytes([number])).digest(), True)
        for number in range(3)
        for one in order
    )
    return [*examples, *islice(copies, limit)]


def split_examples(dataset: Dataset, share: float | None, seed: int) -> tuple[list[Example], list[Example]]:
    """The data's own splits where it has them. Its test split is used only where there is no other."""
    training = _without_copies(dataset.labelled().for_training(), dataset.items)
    validation = [item for item in dataset.items if item.split == "validation"]
    if len(validation) in (0, len(dataset.items)):
        _need_both_classes(training, "the data to train on")
        return _by_person(_examples(training), share or VALIDATION_SHARE, seed)
    if share is not None:
        raise InputError("the data has a validation split of its own; leave validation_share out")
    _need_both_classes(training, "the train split")
    _need_both_classes(validation, "the validation split")
    return _examples(training), _examples(validation)


def _without_copies(training: list[Item], everything: Sequence[Item]) -> list[Item]:
    """A file that another split holds too is not trained on. Only files of equal length are compared."""
    splits, held = {item.split for item in training}, defaultdict(list)
    for item in everything:
        if item.split and item.split not in splits:
            held[item.path.stat().st_size].append(item)

    @cache
    def digests(size: int) -> set[bytes]:
        return set(map(_digest, held[size]))

    sized = ((item, item.path.stat().st_size) for item in training)
    return [item for item, size in sized if size not in held or _digest(item) not in digests(size)]


def _digest(item: Item) -> bytes:
    return hashlib.sha256(probe_of(item).data).digest()


def _need_both_classes(items: Sequence[Item], what: str) -> None:
    for label in ("bona_fide", "attack"):
        if not any(item.label == label for item in items):
            raise InputError(f"{what} has no image labelled {label}; a detector needs both classes")


def _examples(items: Sequence[Item]) -> list[Example]:
    examples, problems = [], []
    for item in items:
        probe = probe_of(item)
        if image_format(probe.data) is None:
            problems.append(Problem("cannot be read as an image", column=item.file_name))
        digest = hashlib.sha256(probe.data)
        examples.append(Example(item, item.label == "attack", digest.digest()))
    if problems:
        raise InputError("some images cannot be trained on; mend or remove them", problems)
    return examples


def _by_person(examples: list[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    groups = _groups(examples)
    attack = np.array([example.attack for example in examples])
    counts = np.array([np.bincount(attack[group], minlength=2) for group in groups])
    totals = counts.sum(axis=0)
    wanted = np.maximum(1, share * totals)
    for attempt in range(_TRIES):
        held, taken = set(), np.zeros(2)
        for index in stream(seed, "validation", attempt).permutation(len(groups)):
            after = taken + counts[index]
            nearer = (np.abs(after - wanted) / totals).sum() < (np.abs(taken - wanted) / totals).sum()
            fills_a_class = ((taken == 0) & (after > 0)).any()
            if (after < totals).all() and (nearer or (fills_a_class and attempt > 0)):
                held.update(groups[index])
                taken = after
        if taken.all():
            training = [example for index, example in enumerate(examples) if index not in held]
            return training, [examples[index] for index in sorted(held)]
    raise InputError(
        f"the data cannot be split by person: among its {len(groups)} separate people or portraits, "
        "training and validation each need a bona fide image and an attack"
    )


def _groups(examples: Sequence[Example]) -> list[list[int]]:
    """The examples of each person. Identical files show one person too."""
    people = people_of([one.item for one in examples], (one.digest for one in examples))
    groups = defaultdict(list)
    for index, person in enumerate(people.tolist()):
        groups[person].append(index)
    return list(groups.values())
