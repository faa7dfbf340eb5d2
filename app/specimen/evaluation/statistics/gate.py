"""The release gate: paired tests of a detector against its baseline, on the same images.

An overall figure follows the worst attack kind, and hides a fall in any other. So the bona fides, each attack
kind and each slice are tested apart, and only the images whose verdict has changed count.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from specimen.core.geometry import Array
from specimen.core.pages import percent
from specimen.core.randomness import stream
from specimen.evaluation.options import Options
from specimen.evaluation.results import BONA_FIDE, Change, Flip, Gate
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics import metrics
from specimen.evaluation.statistics.significance import LEVEL, p_each_worse, p_higher
from specimen.evaluation.statistics.slices import Slicing

# The chance of a false alarm is shared out, so that many slices cannot drown a fall in one attack kind.
MAIN_LEVEL, SLICES_LEVEL = 0.035, 0.01
FEWEST_FLIPS = 5
"""Fewer people than this, all for the worse, are within chance."""
ALL_ATTACKS, NON_RESPONSES = "all attacks", "non-responses"
_MOST_GROUPS = 1000
_MOST_LISTED = 1000
_FATES = {"apcer": "accepted", "bpcer": "rejected", "non_response": "without a score"}


@dataclass(frozen=True)
class _Parts:
    """Some images, divided into the parts to test, and whether each image errs before and after."""

    metric: Literal["apcer", "bpcer", "non_response"]
    column: str | None
    rows: Array
    parts: Column
    before: Array
    after: Array


def gate_of(
    new: Answers,
    old: Answers,
    thresholds: tuple[float | None, float],
    truth: Truth,
    slicing: Slicing,
    people: Array,
    options: Options,
    private: bool,
) -> Gate:
    """The thresholds are the new one and the old. An image that `old` has no row for is not compared."""
    after = metrics.wrong(new.scores, truth.attack, -np.inf if thresholds[0] is None else thresholds[0])
    before, shared = metrics.wrong(old.scores, truth.attack, thresholds[1]), old.rows > 0
    divisions = list(_divisions(new, old, before, after, truth, slicing))
    main, slices = ([one for one in divisions if bool(one.column) == sliced] for sliced in (False, True))
    changes = _tested(main, people, MAIN_LEVEL, new, options)
    finer = _tested(slices, people, SLICES_LEVEL, new, options)
    _keep_the_telling(changes, finer)
    flipped = np.flatnonzero(shared & (before != after))
    regressed = {change.name for change in changes if change.regression}
    behind = np.where(truth.attack, truth.kinds.where(regressed.__contains__), BONA_FIDE in regressed)
    listed = flipped[np.lexsort((~behind[flipped], before[flipped]))][:_MOST_LISTED]
    was, now = old.as_given, new.as_given
    return Gate(
        detector=new.name,
        baseline=old.meta.detector if old.meta else old.name,
        threshold=old.outward(thresholds[1]),
        images=int(shared.sum()),
        worse=int(after[flipped].sum()),
        better=int(before[flipped].sum()),
        changes=changes + finer,
        flipped=[
            Flip(
                file_name=None if private or not truth.names else truth.names.text(row),
                row=int(new.rows[row]) or None,
                attack=truth.kinds.text(row),
                before=None if np.isnan(was[row]) else was[row],
                after=None if np.isnan(now[row]) else now[row],
                worse=after[row],
            )
            for row in listed.tolist()
        ],
    )


def _divisions(
    new: Answers, old: Answers, before: Array, after: Array, truth: Truth, slicing: Slicing
) -> Iterator[_Parts]:
    shared = old.rows > 0

    def whole(name: str) -> Column:
        return Column([name], np.zeros(len(shared), int))

    bona_fides, attacks = shared & ~truth.attack, shared & truth.attack
    wanted: list[tuple[Literal["apcer", "bpcer"], str | None, Array, Column]] = [
        ("bpcer", None, bona_fides, whole(BONA_FIDE)),
        ("apcer", None, attacks, truth.kinds),
    ]
    if len(truth.of_each_kind()) > 1:
        wanted.append(("apcer", None, attacks, whole(ALL_ATTACKS)))
    for name, column in slicing.columns.items():
        filled = column.where(bool) & (name != "attack")
        wanted += [("bpcer", name, bona_fides & filled, column), ("apcer", name, attacks & filled, column)]
    for metric, sliced, members, parts in wanted:
        if len(rows := np.flatnonzero(members)):
            yield _Parts(metric, sliced, rows, parts.take(rows), before[rows], after[rows])
    # An attack without a score is rejected, so a file that has lost its attacks would otherwise pass.
    rows = np.flatnonzero(shared)
    was, now = np.isnan(old.scores[rows]), np.isnan(new.scores[rows])
    if was.any() or now.any():
        yield _Parts("non_response", None, rows, whole(NON_RESPONSES).take(rows), was, now)


def _tested(
    family: Sequence[_Parts], people: Array, level: float, new: Answers, options: Options
) -> list[Change]:
    if not family:
        return []
    rng, involved = stream(options.seed, "gate"), np.zeros(int(people.max()) + 1, bool)
    for one in family:
        involved[people[one.rows[one.before != one.after]]] = True
    # The net change of a random group of people is as likely to have either sign as one person's is.
    groups, number = np.zeros(len(involved), int), min(int(involved.sum()), _MOST_GROUPS)
    groups[involved] = rng.permutation(int(involved.sum())) % _MOST_GROUPS
    tables, changes = [], []
    for one in family:
        codes, size, moved = one.parts.codes, len(one.parts.values), one.before != one.after
        tables.append(np.zeros((number, size)))
        np.add.at(tables[-1], (groups[people[one.rows[moved]]], codes[moved]), 2 * one.after[moved] - 1)
        chosen = (slice(None), one.before, moved & one.after, moved & one.before)
        counts = np.array([np.bincount(codes[which], minlength=size) for which in chosen]).T.tolist()
        changes += [
            _change(one, value, new, *own) for value, own in zip(one.parts.values, counts, strict=True)
        ]
    for change, p in zip(changes, p_each_worse(np.hstack(tables), rng).tolist(), strict=True):
        rise = (change.worse - change.better) / change.images
        change.p, change.regression = p, p <= level and rise > options.regression_margin
    return changes


def _change(
    of: _Parts, value: str, new: Answers, images: int, errors: int, worse: int, better: int
) -> Change:
    before, after = errors / images, (errors + worse - better) / images
    which = "bona fides" if of.metric == "bpcer" else "attacks" if of.metric == "apcer" else "images"
    if of.column:
        which = f"{which} whose {of.column} is {value}"
    elif of.metric == "apcer":
        which = value if value == ALL_ATTACKS else f"{value} attacks"
    text = (
        f"The share of {which} {_FATES[of.metric]} went from {percent(before)} to {percent(after)}: "
        f"{worse:,} of {images:,} got worse, and {better:,} better."
    )
    return Change(
        detector=new.name,
        name=f"{of.column}={value}" if of.column else value,
        metric=of.metric,
        column=of.column,
        images=images,
        before=before,
        after=after,
        worse=worse,
        better=better,
        p=1,
        regression=False,
        text=text,
    )


def _keep_the_telling(main: Sequence[Change], slices: Sequence[Change]) -> None:
    """One fall shows in every part that has its images. A part is named only if the fall gathers there."""
    fallen = [change for change in main if change.regression]
    for change in fallen:
        if change.name == ALL_ATTACKS:
            change.regression = sum(other.metric == "apcer" for other in fallen) == 1
    for change in slices:
        if change.regression and any(other.metric == change.metric for other in fallen):
            rest = [
                o
                for o in slices
                if (o.column, o.metric) == (change.column, change.metric) and o is not change
            ]
            worse, images = sum(other.worse for other in rest), sum(other.images for other in rest)
            chance = p_higher(change.worse, change.images - change.worse, worse, images - worse)
            change.regression = chance < LEVEL / len(slices)
