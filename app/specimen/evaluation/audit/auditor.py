"""The audit, from a data set to its verdict."""

from collections.abc import Sequence

import numpy as np

from specimen.core.errors import InputError, Problem
from specimen.core.files import PathLike
from specimen.core.geometry import Array
from specimen.core.progress import Progress
from specimen.datasets import Dataset, LeftOut, as_dataset
from specimen.datasets.people import chained, sampling_units, ties_of
from specimen.evaluation.audit.duplicates import near_copies, repeats
from specimen.evaluation.audit.overlap import joined, links, repeated, shared
from specimen.evaluation.audit.probes import is_copy, probes
from specimen.evaluation.audit.result import Audit, ProbeResult
from specimen.evaluation.audit.survey import Reading, survey
from specimen.evaluation.audit.verdicts import Classes, judge
from specimen.evaluation.scores.columns import counted


def audit(data: PathLike | Dataset, *, progress: Progress | None = None) -> Audit:
    """Looks for shortcuts in a labelled set. `progress(done, total)` may raise to cancel."""
    dataset = as_dataset(data).labelled()
    readings, unread = survey(dataset.items, progress)
    if len(unread) >= len(readings):
        raise InputError(
            f"{len(unread):,} of the {len(dataset.items):,} images in {dataset.root} cannot be read",
            [Problem("is damaged, too large, or no image", column=item.file_name) for item in unread],
        )
    remarks = list(dataset.remarks)
    if unread:
        some = ", ".join(item.file_name for item in unread[:5]) + (", …" if len(unread) > 5 else "")
        remarks.append(f"{counted(len(unread), 'image')} could not be read, and went unchecked: {some}")
    items = [reading.item for reading in readings]
    if not any("subject" in item.columns for item in items):
        remarks.append("no column says the subject, so each image counts as a person of its own")

    exact = repeats(readings)
    # Two documents with one portrait show one person, but may still be copies of each other.
    same = [*links(items, "subject"), *links(items, "pair"), *exact]
    near = near_copies(readings, joined(len(items), same))
    documents = joined(len(items), [*same, *near])
    people = chained(
        len(items), [sampling_units(len(items), ties_of(items))[0], joined(len(items), [*exact, *near])]
    )
    findings = [
        *separations(dataset, readings, people, documents),
        repeated(items, exact, near),
        shared(items),
    ]
    attacks = sum(item.label == "attack" for item in items)
    return Audit(
        verdict=_verdict(findings, 0 < attacks < len(items)),
        leaks=[finding for finding in findings if finding.verdict == "leak"],
        probes=findings,
        images=len(items),
        bona_fide=len(items) - attacks,
        attacks=attacks,
        people=int(people.max()) + 1,
        remarks=remarks,
        left_out=[*dataset.left_out, *(LeftOut(item.file_name, "they cannot be read") for item in unread)],
    )


def separations(
    dataset: Dataset, readings: Sequence[Reading], people: Array, documents: Array
) -> list[ProbeResult]:
    """The findings of the probes that try to tell the classes apart."""
    kinds = np.array([reading.item.attack for reading in readings], object)
    attack = np.array([reading.item.label == "attack" for reading in readings])
    copies = {kind: is_copy(kind, dataset) for kind in set(kinds)}
    copy = attack & np.array([copies[kind] for kind in kinds])
    return judge(probes(dataset, readings, documents), Classes(attack, kinds, copy, people, documents))


def _verdict(findings: Sequence[ProbeResult], both_classes: bool) -> str:
    if leaks := [finding.probe for finding in findings if finding.verdict == "leak"]:
        return (
            f"{counted(len(leaks), 'leak')} ({', '.join(leaks)}): "
            "a detector's score on this set need not come from seeing the attacks."
        )
    if not both_classes:
        return "No leak found, but with only one class the set cannot be checked for shortcuts."
    if any(finding.verdict == "undecided" for finding in findings):
        return "No leak found, but the set has too few people to rule one out."
    return "No leak found: nothing that was probed tells the classes apart."
