"""Judges the text that a system read from documents: exact matches, and the character error rate."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array
from specimen.core.progress import Progress
from specimen.core.tables import column_name
from specimen.datasets import Dataset
from specimen.evaluation.options import Options
from specimen.evaluation.results import Extraction, TextFigures
from specimen.evaluation.scores.columns import Column, Sheet, read_sheet
from specimen.evaluation.scores.join import images_named
from specimen.evaluation.scores.provenance import Provenance
from specimen.evaluation.scores.splits import reported_rows
from specimen.evaluation.scores.truth import FILE_COLUMNS, repeats, truth_of_dataset
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.clusters import people_of
from specimen.evaluation.statistics.slices import slicing_of

_FIELD, _VALUE = ("field", "field_name", "key"), ("value", "text", "read", "ocr")
_LONGEST = 1000


def evaluate_text(path: Path, key: Dataset, options: Options, progress: Progress | None = None) -> Extraction:
    """Every field that the file names counts on every image that shows it whole. One left out is misread."""
    sheet, whole = read_sheet(path, (*FILE_COLUMNS, *_FIELD, *_VALUE)), truth_of_dataset(key)
    read = dict(_answers(sheet, images_named(sheet, whole)))
    asked, (split, rows) = {field for _, field in read}, reported_rows(whole, options)
    known: set[str] = set()
    found = []
    for place, row in enumerate(rows.tolist()):
        for name, field in key.items[row].notes().fields.items():
            known.add(name := column_name(name))
            if name in asked and field.visible and (printed := _plain(field.value, field.kind)):
                answer = read.get((row, name))
                edits = Levenshtein.distance(printed, _plain((answer or "")[:_LONGEST], field.kind))
                found.append((place, name, _script(printed), edits, len(printed), answer is None))
        if progress:
            progress(place + 1, len(rows))
    if unknown := sorted(asked - known) if "field" in sheet.columns or not found else []:
        raise InputError(f"no image of the key has the field '{unknown[0][:80]}'; {hint(unknown[0], known)}")
    if not found:
        raise InputError("the key holds no printed values of these fields; give a generated batch as --key")
    images, names, scripts, errors, lengths, missing = (
        np.array(column) for column in zip(*found, strict=True)
    )
    truth = whole.take(rows)
    people = people_of(truth)[0]

    def figures(chosen: Array) -> TextFigures:
        persons = np.unique(people[images[chosen]], return_inverse=True)[1]
        resampler, wrong, printed = (
            Resampler(persons, options.resamples, options.seed),
            errors[chosen],
            lengths[chosen],
        )
        exact = resampler.share(np.arange(len(wrong)), wrong == 0)
        intervals = {"exact": exact.interval, "cer": resampler.mean(wrong, printed)}
        return TextFigures(
            exact=exact.rate, cer=wrong.sum() / printed.sum(), values=len(wrong), intervals=intervals
        )

    def each(column: Column) -> dict[str, TextFigures]:
        return {value: figures(column.codes == code) for code, value in enumerate(column.values) if value}

    slicing = slicing_of(truth, options.slices, ["attack"], people, Provenance(truth, [], key, keyed=True))
    return Extraction(
        **dict(figures(np.ones(len(found), bool))),
        fields=each(Column.of(names.tolist())),
        scripts=each(Column.of(scripts.tolist())),
        conditions={name: each(column.take(images)) for name, column in slicing.columns.items()},
        images=len(rows),
        missing=int(missing.sum()),
        split=split,
    )


def _answers(sheet: Sheet, images: Array) -> Iterator[tuple[tuple[int, str], str]]:
    """The file has a row for each value, or else a row for each image and a column for each field."""
    field, value = sheet.first(_FIELD), sheet.first(_VALUE)
    if field and value:
        names = sheet.columns[field].mapped(column_name)
        twice = repeats(images.astype(np.int64) * len(names.values) + names.codes)
        sheet.refuse(twice, field, "stands in an earlier row for this image too; keep one")
        places = zip(images.tolist(), names.texts(), strict=True)
        yield from zip(places, sheet.columns[value].texts(), strict=True)
        return
    if field or value:
        raise InputError(f"{sheet.name} should have the columns file_name, field and value")
    header = str(sheet.first(FILE_COLUMNS))
    sheet.refuse(repeats(images), header, "stands in an earlier row too; keep one row for each image")
    for name in sheet.columns.keys() - {header}:
        yield from zip(((image, name) for image in images.tolist()), sheet.columns[name].texts(), strict=True)


def _plain(text: str, kind: str | None) -> str:
    """Spaces and line breaks count as one space, and in an MRZ as none."""
    return ("" if kind == "mrz" else " ").join(unicodedata.normalize("NFC", text).split())


def _script(text: str) -> str:
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha())
    return next((name.title() for name in names), "Digits")
