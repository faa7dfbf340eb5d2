"""Chooses the samples to tune on, and those to hold out. No person is among both."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from specimen.core.randomness import stream
from specimen.datasets import Item
from specimen.datasets.people import people_of

ENOUGH = 12
_MOST_HELD = 60


def divide(items: Sequence[Item], most: int, share: float, seed: int) -> tuple[list[int], list[int]]:
    """Places in `items`. Classes, views and sides take turns, so that a list's start is a fair part."""
    order = stream(seed, "samples").permutation(len(items)).tolist()
    person, people = people_of(items).tolist(), defaultdict(list)
    for place in order:
        people[person[place]].append(place)
    wanted = min(math.ceil(share * len(items)), _MOST_HELD) if len(items) >= ENOUGH else 0
    left, held = Counter(map(_kind, items)), set[int]()
    for places in people.values():
        rest = left - Counter(_kind(items[place]) for place in places)
        if len(held) < wanted and rest.keys() == left.keys() and len(held) + len(places) <= 1.25 * wanted:
            left, held = rest, held | set(places)
    tuned = _in_turns(items, [place for place in order if place not in held])[:most]
    known = {person[place] for place in tuned}
    others = [place for place in order if person[place] not in known]
    return tuned, _in_turns(items, others)[:_MOST_HELD]


def _kind(item: Item) -> tuple[str, ...]:
    return str(item.columns.get("view")), str(item.columns.get("side")), str(item.label)


def _in_turns(items: Sequence[Item], places: Sequence[int]) -> list[int]:
    kinds = defaultdict(list)
    for place in places:
        kinds[_kind(items[place])].append(place)
    return [place for place in chain(*zip_longest(*(kinds[k] for k in sorted(kinds)))) if place is not None]
