"""Which split each unit falls in. A unit is one row or one draw: a document, or a matched set of them."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from specimen.core.distributions import Distribution
from specimen.core.errors import Problem
from specimen.core.randomness import derive, shuffled, unit
from specimen.plan.request import SPLITS, Split
from specimen.plan.rows import MetadataRow


@dataclass(frozen=True)
class Unit:
    index: int
    split: Split
    position: int
    """Within its split."""
    among: int
    """Units in its split."""
    seed: int
    """The request's."""
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    """Units in each earlier split, and in each later one."""

    def quantile(self, key: str, distribution: Distribution) -> float:
        """Random, or for a quota one of the batch's evenly spaced quantiles.

        Those are dealt to the splits in the order of each split's own evenly spaced quantiles. So shares are
        exact in the whole batch, and as near as can be in each split.
        """
        if not distribution.quota:
            return self.chance(key)
        rank, twice = self.rank(key), 2 * self.among
        lower = sum(((2 * rank + 1) * size + self.among) // twice for size in self.before)
        lower += sum(((2 * rank + 1) * size + self.among - 1) // twice for size in self.after)
        return (rank + lower + 0.5) / (self.among + sum(self.before) + sum(self.after))

    def chance(self, key: str) -> float:
        return unit(self.seed, self.index, key)

    def rank(self, key: str) -> int:
        return shuffled(self.position, self.among, derive(self.seed, self.split, key))


@dataclass(frozen=True)
class Layout:
    indices: Mapping[Split, Sequence[int]]
    """Without the empty splits."""
    seed: int

    def unit(self, split: Split, position: int) -> Unit:
        sizes, place = tuple(map(len, self.indices.values())), list(self.indices).index(split)
        index = self.indices[split][position]
        return Unit(index, split, position, sizes[place], self.seed, sizes[:place], sizes[place + 1 :])

    def numbered(self, index: int) -> Unit:
        places = ((split, bisect_left(indices, index)) for split, indices in self.indices.items())
        return next(self.unit(s, at) for s, at in places if index in self.indices[s][at : at + 1])

    def __iter__(self) -> Iterator[Unit]:
        return (self.unit(split, at) for split, indices in self.indices.items() for at in range(len(indices)))


def apportion(total: int, weights: Mapping[Split, float]) -> dict[Split, int]:
    """Whole shares by largest remainder; no split with a weight stays empty while another can spare one."""
    exact = {split: total * weights[split] / sum(weights.values()) for split in SPLITS if weights.get(split)}
    counts = {split: int(share) for split, share in exact.items()}
    for split in sorted(exact, key=lambda s: counts[s] - exact[s])[: total - sum(counts.values())]:
        counts[split] += 1
    for split in counts:
        largest = max(counts, key=counts.__getitem__)
        if not counts[split] and counts[largest] > 1:
            counts[split], counts[largest] = 1, counts[largest] - 1
    return counts


def drawn_layout(units: int, cells: int, weights: Mapping[Split, float], seed: int) -> Layout:
    """Each split gets whole rounds of the balanced cells."""
    counts = {split: rounds * cells for split, rounds in apportion(units // cells, weights).items() if rounds}
    ends = accumulate(counts.values())
    return Layout(
        {split: range(end - counts[split], end) for split, end in zip(counts, ends, strict=True)}, seed
    )


def identity(entry: MetadataRow) -> tuple[Any, ...] | None:
    """What makes two rows one person."""
    if "subject" in entry.given:
        return ("subject", entry.given["subject"])
    parts = tuple(
        str(entry.given.get(key, "?")).casefold() for key in ("surname", "given_names", "birth_date")
    )
    return None if "?" in parts else parts


def row_layout(
    entries: Sequence[MetadataRow], weights: Mapping[Split, float], seed: int, problems: list[Problem]
) -> Layout:
    """Rows that share a person, a portrait or a scene stay in one split."""
    groups = _linked(entries)
    wanted = apportion(len(entries), weights)
    placed: dict[Split, list[int]] = {split: [] for split in SPLITS}
    free = []
    for group in groups:
        named = [entries[index] for index in group if "split" in entries[index].given]
        if not named:
            free.append(group)
            continue
        placed[named[0].given["split"]] += group
        for entry in named:
            if entry.given["split"] != named[0].given["split"]:
                shares = f"shares a person, portrait or scene with row {named[0].number}, in another split"
                problems.append(Problem(shares, entry.number, "split"))
    for group in sorted(free, key=lambda group: (-len(group), derive(seed, "split", group[0]))):
        placed[max(wanted, key=lambda split: wanted[split] - len(placed[split]))] += group
    return Layout({split: sorted(indices) for split, indices in placed.items() if indices}, seed)


def _linked(entries: Sequence[MetadataRow]) -> list[list[int]]:
    leaders = list(range(len(entries)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first: dict[Any, int] = {}
    for index, entry in enumerate(entries):
        links = [(key, entry.given[key]) for key in ("portrait", "scene") if key in entry.given]
        for link in filter(None, (identity(entry), *links)):
            leaders[leader(index)] = leader(first.setdefault(link, index))
    groups: dict[int, list[int]] = {}
    for index in range(len(entries)):
        groups.setdefault(leader(index), []).append(index)
    return list(groups.values())
