"""Whether one group's genuine documents are rejected more often than other people's.

Failing to find a gap is not finding that there is none. So each group gets one of three verdicts: a gap,
no gap above the margin, or too little data. A face on many documents still counts as one person.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array
from specimen.core.pages import percent
from specimen.core.tables import column_name
from specimen.evaluation.results import Attribute, Fairness, FairnessVerdict, Group, Need
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.bootstrap import TAIL, Resampler
from specimen.evaluation.statistics.significance import LEVEL, holm, p_each_higher, people_in_each
from specimen.evaluation.statistics.slices import levels_of

USUAL = ("group", "skin_tone", "ethnicity", "race", "sex", "gender", "age", "age_band")
FEWEST_FACES = 10
"""Of a group, and of the others. With fewer, one odd face would be taken for its group."""
_LEVEL_OF_INTERSECTIONS = 0.01
_MOST_GROUPS = 100
_POWER = 0.9
_UNKNOWN_LIKENESS = 0.5


@dataclass(frozen=True)
class Grouping:
    """The bona fides that have a value in each of the columns, and the group of each."""

    columns: list[str]
    rows: Array
    groups: Column


def groupings_of(truth: Truth, asked: list[str] | None) -> list[Grouping]:
    """By each column that describes people, and then by each two of them."""
    names = [name for name in USUAL if name in truth.columns] if asked is None else [*map(column_name, asked)]
    if unknown := next((name for name in names if name not in truth.columns), None):
        raise InputError(
            f"there is no column '{unknown[:80]}' to judge fairness by; {hint(unknown, truth.columns)}"
        )
    columns, singles = {name: levels_of(name, truth.columns[name]) for name in names}, []
    for name, column in columns.items():
        rows = np.flatnonzero(~truth.attack & column.where(bool))
        if len((groups := column.take(rows)).values) > 1:
            singles.append(Grouping([name], rows, groups))
        elif asked:
            raise InputError(f"the bona fides do not differ in {name}, so there are no groups to compare")
    both = []
    for one, other in combinations(singles, 2):
        first, second = columns[one.columns[0]], columns[other.columns[0]]
        rows = one.rows[second.where(bool)[one.rows]]
        labels = [f"{a}, {b}" for a in first.values for b in second.values]
        cells = Column(labels, first.codes * len(second.values) + second.codes).take(rows)
        if max(len(one.groups.values), len(other.groups.values)) < len(cells.values) <= _MOST_GROUPS:
            both.append(Grouping([*one.columns, *other.columns], rows, cells))
    return singles + both


def fairness_of(
    groupings: Sequence[Grouping],
    rejected: Array,
    truth: Truth,
    resampler: Resampler,
    margin: float,
    illustrated: bool,
) -> Fairness | None:
    singles = [one for one in groupings if len(one.columns) == 1]
    pairs = [one for one in groupings if len(one.columns) > 1]
    if not singles:
        return None
    judge = _Judge(rejected, truth, resampler, margin, illustrated)
    attributes = judge.family(singles, LEVEL - _LEVEL_OF_INTERSECTIONS * bool(pairs))
    intersections = judge.family(pairs, _LEVEL_OF_INTERSECTIONS) if pairs else []
    gaps = [one for one in attributes if one.verdict == "gap"] or [
        one for one in intersections if one.verdict == "gap"
    ]
    unsure = [one for one in attributes if one.needs]
    verdict: FairnessVerdict = "gap" if gaps else "too-little-data" if unsure else "no-gap"
    needs = [one.needs for one in unsure if one.needs]
    if gaps:
        text = " ".join(one.text for one in gaps)
    elif unsure:
        cause = "The portraits are illustrations, which say nothing of real faces. " if illustrated else ""
        most = Need(faces=max(one.faces for one in needs), documents=max(one.documents for one in needs))
        text = f"Too little data to judge by {_names(unsure)}. {cause}{_wanted(most, margin)}"
    else:
        text = f"No gap above {points(max(map(_bound, attributes)))} points by {_names(attributes)}."
    return Fairness(
        verdict=verdict, margin=margin, attributes=attributes, intersections=intersections, text=text
    )


@dataclass(frozen=True)
class _Judge:
    rejected: Array
    truth: Truth
    resampler: Resampler
    margin: float
    illustrated: bool

    def family(self, groupings: Sequence[Grouping], level: float) -> list[Attribute]:
        """The chance of any false gap among them all is at most the level."""
        people = self.resampler.people
        raw = [
            p_each_higher(self.rejected[one.rows], one.groups.codes, people[one.rows]) for one in groupings
        ]
        sizes = np.cumsum([len(one) for one in raw])
        corrected = np.split(holm(np.concatenate(raw)), sizes[:-1])
        return [
            self._attribute(*pair, level, int(sizes[-1])) for pair in zip(groupings, corrected, strict=True)
        ]

    def _attribute(self, grouping: Grouping, p: Array, level: float, tests: int) -> Attribute:
        groups, need = self._groups(grouping, p, level), None
        name = " and ".join(grouping.columns)
        if gaps := [group for group in groups if group.verdict == "gap"]:
            worst = max(gaps, key=lambda group: group.difference)
            low, high = worst.difference_interval
            text = (
                f"A gap by {name}: bona fides of {worst.value} are rejected {percent(worst.rejected.rate)} "
                f"of the time, and the others {percent(worst.others.rate)}. That is "
                f"{points(worst.difference)} points more ({points(low)} to {points(high)}); "
                f"the ratio is {ratio(worst)}."
            )
        elif all(group.verdict == "no-gap" for group in groups):
            text = f"No gap above {points(max(g.difference_interval[1] for g in groups))} points by {name}."
        else:
            need = self._need(grouping, groups, level / tests)
            text = f"Too little data to judge by {name}. {_wanted(need, self.margin)}"
        verdict: FairnessVerdict = "gap" if gaps else "too-little-data" if need else "no-gap"
        return Attribute(columns=grouping.columns, verdict=verdict, groups=groups, needs=need, text=text)

    def _groups(self, grouping: Grouping, p: Array, level: float) -> list[Group]:
        rows, codes, number = grouping.rows, grouping.groups.codes, len(grouping.groups.values)
        ours = self.resampler.rates(rows, self.rejected, codes)
        theirs = self.resampler.rest(rows, self.rejected, codes)
        images, counts = np.bincount(codes), np.bincount(codes[self.rejected[rows]], minlength=number)
        faces = people_in_each(codes, self.resampler.people[rows])
        groups = []
        for place, value in enumerate(grouping.groups.values):
            own, rest = ours.row(place), theirs.row(place)
            rate = own.rate(int(counts[place]), int(images[place]))
            others = rest.rate(int(counts.sum() - rate.count), len(rows) - rate.images)
            difference = rate.rate - others.rate
            low = min(difference, float(np.quantile(own.low - rest.high, TAIL)))
            high = max(difference, float(np.quantile(own.high - rest.low, 1 - TAIL)))
            least = float(np.quantile(own.low / rest.high, TAIL))
            most = float(np.quantile(own.high / rest.low, 1 - TAIL)) if others.count else None
            verdict: FairnessVerdict = "too-little-data"
            if not self.illustrated and min(faces[place], faces.sum() - faces[place]) >= FEWEST_FACES:
                verdict = (
                    "gap" if p[place] < level and low > 0 else "no-gap" if high <= self.margin else verdict
                )
            groups.append(
                Group(
                    value=value,
                    faces=int(faces[place]),
                    rejected=rate,
                    others=others,
                    difference=difference,
                    difference_interval=(low, high),
                    ratio=rate.rate / others.rate if others.count else None,
                    ratio_interval=(least, most),
                    p=p[place],
                    verdict=verdict,
                )
            )
        return groups

    def _need(self, grouping: Grouping, groups: Sequence[Group], level: float) -> Need:
        """Enough to find a gap as wide as the margin, with each face used as often as now."""
        rows, number = grouping.rows, len(groups)
        usual = min(0.5, (self.rejected[rows].sum() + 1) / (len(rows) + 2))
        raised = min(0.5, usual + self.margin)
        spread = raised * (1 - raised) + usual * (1 - usual) / (number - 1)
        independent = number * spread * ((ndtri(1 - level) + ndtri(_POWER)) / self.margin) ** 2
        sizes = np.bincount(self.resampler.people[rows])
        each = len(rows) / np.count_nonzero(sizes)
        images = independent * (1 + (sizes @ sizes / len(rows) - 1) * self._likeness(grouping, sizes))
        if not self.illustrated:  # a gap close to the margin can leave even a large set undecided
            images = max(images, 2 * number * min(group.rejected.images for group in groups))
        faces = max(images / each, number * FEWEST_FACES)
        subjects = self.truth.columns.get("subject")
        documents = np.count_nonzero(np.bincount(subjects.codes[rows])) if subjects else len(rows)
        return Need(faces=_rounded(faces), documents=_rounded(max(faces, images * documents / len(rows))))

    def _likeness(self, grouping: Grouping, sizes: Array) -> float:
        """The correlation between the verdicts on two images of one person."""
        marked, codes = self.rejected[grouping.rows], grouping.groups.codes
        residual = marked - (np.bincount(codes, marked) / np.bincount(codes))[codes]
        pairs, squares = sizes @ (sizes - 1), residual @ residual
        if not pairs or min(marked.sum(), np.count_nonzero(sizes)) < 2 * FEWEST_FACES or not squares:
            return _UNKNOWN_LIKENESS
        totals = np.bincount(self.resampler.people[grouping.rows], residual)
        return float(np.clip((totals @ totals - squares) / pairs / (squares / len(marked)), 0, 1))


def points(difference: float) -> str:
    return f"{100 * difference:.1f}"


def ratio(group: Group) -> str:
    least, most = group.ratio_interval
    if group.ratio is None or most is None:
        return f"at least {least:.1f}" if least else "unknown"
    return f"{group.ratio:.1f} ({least:.1f} to {most:.1f})"


def _bound(attribute: Attribute) -> float:
    return max(group.difference_interval[1] for group in attribute.groups)


def _names(attributes: Sequence[Attribute]) -> str:
    return " or ".join(", ".join(one.columns[0] for one in attributes).rsplit(", ", 1))


def _wanted(need: Need, margin: float) -> str:
    return (
        f"To find or rule out a gap of {100 * margin:g} points would take about {need.faces:,} faces on "
        f"{need.documents:,} bona fide documents, spread evenly over the groups."
    )


def _rounded(number: float) -> int:
    """Upwards, to two digits."""
    step = 10 ** max(0, int(math.log10(number)) - 1)
    return int(math.ceil(number / step) * step)
