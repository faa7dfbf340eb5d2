"""The probes that count: images that stand twice, and what splits share."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from specimen.core.geometry import Array
from specimen.datasets import Item
from specimen.datasets.people import ties_of
from specimen.evaluation.audit.result import ProbeResult
from specimen.evaluation.scores.columns import counted

_EXAMPLES = 10
_SHARED = {"subject": ("person", "people"), "portrait": ("portrait", None), "scene": ("scene", None)}

Link = tuple[int, int]


def links(items: Sequence[Item], column: str) -> list[Link]:
    """Each image, after the first with its value in the column. None at all if the column is empty."""
    numbers, first = ties_of(items, [column]).get(column, np.empty(0)), dict[int, int]()
    return [(first.setdefault(number, at), at) for at, number in enumerate(numbers.tolist())]


def joined(count: int, pairs: Iterable[Link]) -> Array:
    """A number for each image, the same for all that are linked."""
    ends = np.array(list(pairs), int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(ends[0])), ends), (count, count)), directed=False)[1]


def repeated(items: Sequence[Item], exact: Sequence[Link], near: Sequence[Link]) -> ProbeResult:
    pairs = [*exact, *near]
    if not pairs:
        return ProbeResult(probe="duplicates", verdict="clear", text="No image stands twice.", count=0)
    count = len(items) - int(joined(len(items), pairs).max()) - 1
    details = {
        "byte for byte": len(exact),
        "in another split": sum(items[one].split != items[other].split for one, other in pairs),
        "with the other label": sum(items[one].label != items[other].label for one, other in pairs),
    }
    told = ", ".join(f"{min(number, count):,} {what}" for what, number in details.items() if number)
    text = f"{counted(count, 'image repeats', 'images repeat')} another{f' ({told})' if told else ''}."
    return _leak("duplicates", text, count, items, pairs, "Keep one of each.")


def shared(items: Sequence[Item]) -> ProbeResult:
    columns = {column: found for column in _SHARED if (found := links(items, column))}
    if len({item.split for item in items} - {None}) < 2:
        return ProbeResult(probe="splits", verdict="skipped", text="The set has no splits to compare.")
    if not columns:
        return ProbeResult(
            probe="splits", verdict="skipped", text="No column says the subject, portrait or scene."
        )
    pairs, told = list[Link](), list[str]()
    for column, found in columns.items():
        seen: dict[int, int] = {}
        crossing: dict[int, Link] = {}
        for value, at in found:
            if items[at].split and items[seen.setdefault(value, at)].split != items[at].split:
                crossing.setdefault(value, (seen[value], at))
        pairs += crossing.values()
        told += [counted(len(crossing), *_SHARED[column])] if crossing else []
    if not pairs:
        names = " or ".join(_SHARED[column][0] for column in columns)
        return ProbeResult(probe="splits", verdict="clear", text=f"The splits share no {names}.", count=0)
    advice = "Keep all images of a person, a portrait or a scene in one split."
    return _leak("splits", f"The splits share {' and '.join(told)}.", len(pairs), items, pairs, advice)


def _leak(
    probe: str, text: str, count: int, items: Sequence[Item], pairs: list[Link], advice: str
) -> ProbeResult:
    # A batch's rows give their paths from the split's folder.
    def name(item: Item) -> str:
        folder = item.path.parents[item.file_name.count("/")].name
        return f"{folder}/{item.file_name}" if folder == item.split else item.file_name

    examples = [
        (name(items[one]), name(items[other])) for one, other in list(dict.fromkeys(pairs))[:_EXAMPLES]
    ]
    return ProbeResult(probe=probe, verdict="leak", text=text, count=count, examples=examples, advice=advice)
