"""Joins every detector's answers to one list of images, by file name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.images import IMAGE_SUFFIXES
from specimen.evaluation.scores.answers import ANSWER_COLUMNS, Answers
from specimen.evaluation.scores.columns import Column, Sheet
from specimen.evaluation.scores.truth import FILE_COLUMNS, Truth, read_classes, repeats, truth_of_sheet

_UNKNOWN, _AMBIGUOUS = -1, -2
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, IMAGE_SUFFIXES))})$")


def join(files: Sequence[tuple[Sheet, Answers]], key: Truth | None) -> tuple[Truth, list[Answers]]:
    """Without a key, the longest file that has labels is the key. An image without a row has no answer."""
    own = None
    for own, _ in [] if key else sorted(files, key=lambda file: -len(file[0].numbers)):
        if key := truth_of_sheet(own):
            key = replace(key, columns={n: c for n, c in key.columns.items() if n not in ANSWER_COLUMNS})
            break
    if key is None:
        raise InputError(
            f"{files[0][0].name} has no column label; add one (bona_fide or attack), "
            "or give --key with the batch or its table of labels"
        )
    return key, [answers if sheet is own else answers.take(_rows(sheet, key)) for sheet, answers in files]


def named_apart(answers: Sequence[Answers]) -> list[Answers]:
    """Detectors of one name are numbered."""
    uses, seen, named = Counter(one.name for one in answers), Counter[str](), []
    for one in answers:
        seen[one.name] += 1
        named.append(replace(one, name=f"{one.name} ({seen[one.name]})") if uses[one.name] > 1 else one)
    return named


def images_named(sheet: Sheet, key: Truth) -> Array:
    """For each row of the sheet, its image's place in the key."""
    header = sheet.first(FILE_COLUMNS)
    if header is None or key.names is None:
        lacking = sheet.name if header is None else key.source
        raise InputError(f"{lacking} has no column that names the images; call it file_name")
    names = sheet.columns[header]
    images = _find(names.values, key.names)[names.codes]
    sheet.refuse(images == _UNKNOWN, header, f"is not in {key.source}; give the --key of these images")
    sheet.refuse(images == _AMBIGUOUS, header, f"could be several images of {key.source}; add its folder")
    return images


def _rows(sheet: Sheet, key: Truth) -> Array:
    """For each image of the key, its row in the sheet, or -1."""
    images, header = images_named(sheet, key), str(sheet.first(FILE_COLUMNS))
    sheet.refuse(repeats(images), header, "stands in an earlier row too; keep one row for each image")
    other = f"differs from {key.source}; these may be scores of other images"
    if (attack := read_classes(sheet)) is not None:
        fault = f"has a label that {other}. If that column holds the detector's verdicts, call it verdict"
        sheet.refuse(attack != key.attack[images], header, fault)
    if "subject" in sheet.columns and "subject" in key.columns:  # every batch has the same file names
        theirs = np.array(key.columns["subject"].values, object)[key.columns["subject"].codes[images]]
        ours = np.array(sheet.columns["subject"].texts(), object)
        if (theirs != ours).mean() > 0.5:  # a spreadsheet may have taken a few for numbers
            sheet.refuse(theirs != ours, header, f"has a subject that {other}")
    rows = np.full(len(key.attack), -1)
    rows[images] = np.arange(len(images))
    return rows


def _find(names: list[str], known: Column) -> Array:
    """Each name's row: by itself, or else without regard to letter case, suffix and leading folders."""
    texts = known.texts()
    if names == texts:
        return np.arange(len(names))
    exact = {text: row for row, text in enumerate(texts)}
    found = np.array([exact.get(name, _UNKNOWN) for name in names])
    if not (found == _UNKNOWN).any():
        return found
    by_stem, by_path = defaultdict(list), defaultdict(list)
    for row, path in enumerate(map(_plain, texts)):
        by_path[path].append(row)
        by_stem[path.rpartition("/")[2]].append(row)
    for place in np.flatnonzero(found == _UNKNOWN).tolist():
        path = _plain(names[place])
        while path not in by_path and "/" in path:
            path = path.partition("/")[2]
        if rows := by_path.get(path) or by_stem.get(path):
            found[place] = rows[0] if len(rows) == 1 else _AMBIGUOUS
    return found


def _plain(name: str) -> str:
    return _SUFFIX.sub("", unicodedata.normalize("NFC", name[-1000:]).casefold().replace("\\", "/"))
