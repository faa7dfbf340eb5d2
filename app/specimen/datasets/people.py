"""The one rule for which images show the same person.

Images that share a subject, a pair or a portrait show one person, and so do all that a chain of these joins.
Training splits, the tuner's hold-out, the audit and the bootstrap all count people by it.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from specimen.core.geometry import Array
from specimen.datasets.labels import NOTHING
from specimen.datasets.model import Item

TIES = ("subject", "pair", "portrait")
Unit = Literal["person", "portrait", "image"]


def people_of(items: Sequence[Item], *alike: Iterable[Hashable]) -> Array:
    """A number for each image's person. Each of `alike` is one more tie, such as the files' hashes."""
    more = [np.array(_places(values)) for values in alike]
    return chained(len(items), [*ties_of(items).values(), *more])


def person_names(items: Sequence[Item]) -> list[str]:
    """For each image, the subject or else the file name of its person's first image."""
    names: dict[int, str] = {}
    return [
        names.setdefault(person, str(item.columns.get("subject") or item.file_name))
        for item, person in zip(items, people_of(items).tolist(), strict=True)
    ]


def apart_from(items: Sequence[Item], others: Sequence[Item]) -> list[Item]:
    """Those of `items` whose person none of the `others` shows."""
    both = [*items, *others]
    people = people_of(both, (item.path.resolve() for item in both)).tolist()
    known = set(people[len(items) :])
    return [item for item, person in zip(items, people, strict=False) if person not in known]


def ties_of(items: Sequence[Item], columns: Iterable[str] = TIES) -> dict[str, Array]:
    cells = {name: [str(item.columns.get(name, "")) for item in items] for name in columns}
    ties = {name: tie(texts, np.arange(len(items))) for name, texts in cells.items()}
    return {name: numbers for name, numbers in ties.items() if numbers is not None}


def tie(texts: Sequence[str], codes: Array) -> Array | None:
    """A number for each image, whose cell is `texts[code]`. None if no cell says anything.

    Letter case and a spreadsheet's `.0` make no difference. An image with an empty cell stands alone.
    """
    keys = ["" if t in NOTHING else t.removesuffix(".0") for t in map(str.casefold, texts)]
    hashes = np.sort(np.fromiter(map(hash, ["", *keys]), np.int64))
    distinct = np.diff(hashes).all()  # as in most long columns, and far cheaper to see than with a dict
    numbers = (np.arange(len(hashes)) if distinct else np.array(_places(["", *keys])))[1:][codes]
    if (alone := numbers == 0).all():
        return None
    numbers[alone] = numbers.max() + 1 + np.arange(alone.sum())
    return numbers - 1


def chained(count: int, ties: Sequence[Array]) -> Array:
    """A number for each of `count` images, the same for all that any chain of ties joins."""
    from scipy.sparse import coo_array  # slow to import, and reading a data set does not need it
    from scipy.sparse.csgraph import connected_components

    people = ties[0] if ties else np.arange(count)
    for other in ties[1:]:
        size = int(people.max() + other.max()) + 2
        links = coo_array((np.ones(count, bool), (people, other + people.max() + 1)), shape=(size, size))
        people = connected_components(links, directed=False)[1][people].astype(int)
    return people


def sampling_units(count: int, ties: Mapping[str, Array]) -> tuple[Array, Unit]:
    """The people, as statistics draw them.

    Matched sets over a few portraits can chain everyone into one group, which would leave nothing to
    draw. The coarsest single tie then stands in.
    """
    if not ties:
        return np.arange(count), "image"
    coarsest = min(ties, key=lambda name: int(ties[name].max()))
    people = chained(count, sorted(ties.values(), key=lambda numbers: int(numbers.max())))
    if 2 * (people.max() + 1) <= ties[coarsest].max() + 1:
        people = ties[coarsest]
    return people, "portrait" if coarsest == "portrait" else "person"


def _places(values: Iterable[Hashable]) -> list[int]:
    first: dict[Hashable, int] = {}
    return [first.setdefault(value, len(first)) for value in values]
