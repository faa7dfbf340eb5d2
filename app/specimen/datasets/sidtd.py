"""SIDTD: `Images/reals` and `Images/fakes`, the same under `Annotations`, and what its generator writes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PureWindowsPath

from specimen.core.errors import InputError
from specimen.core.splits import split_of_path
from specimen.datasets.boxes import Boxes, read_json
from specimen.datasets.label_columns import FILE_COLUMNS, first_of
from specimen.datasets.labels import read_kind
from specimen.datasets.listed import open_table, split_of_table
from specimen.datasets.model import NONE, UNKNOWN, Columns, Dataset, Item, Label, Notes
from specimen.datasets.paths import Folder, stem, suffix

_IMAGE = re.compile(r"(?P<part>(?:.*/)?)Images/(?P<side>reals|fakes)/.+")
# The generator writes SIDTD_Generated/alb/alb_id_14_fake_0_1.jpg, and a JSON file of the same name.
_GENERATED = re.compile(r"(?P<part>(?:.*/)?)[a-z]{3}_[a-z]+_\d+_(?P<side>fake)_\d+_\d+\.\w+")
_CARD = re.compile(r"(?P<template>[a-z]{3}_[a-z]+)_(?P<number>\d+)(?P<frame>_.*)?")
_FRAME = re.compile(r"(.*_fake_\d+_\d+)_.+")
_SPLIT_TABLE = re.compile(r"([^/]+/){0,2}(train|val|test)_split_SIDTD\.csv")


def read_sidtd(folder: Folder, images: list[str], files: list[str]) -> Dataset | None:
    sheets = [name for name in files if suffix(name) == ".json"]
    by_path, by_stem = {name.lower(): name for name in sheets}, {stem(name): name for name in sheets}
    matches = [
        match
        for name in images
        if (match := _IMAGE.fullmatch(name) or (stem(name) in by_stem and _GENERATED.fullmatch(name)))
    ]
    if len(matches) < len(images) and not any(match.re is _IMAGE for match in matches):
        return None
    folder.check([match[0] for match in matches])
    nearby = {(match["part"], stem(match[0])): match[0] for match in matches if match["side"] == "reals"}
    reals = {card: name for (_, card), name in nearby.items()}
    boxes = cache(lambda part, template: Boxes(folder, _via_files(folder, part, template)))
    splits, items = _listed_splits(folder, files), []
    for match in matches:
        name, part = match[0], match["part"]
        card, source, attack, more = stem(name), name, NONE, Columns()
        tampered: tuple[str, ...] = ()
        if match["side"] != "reals":
            told = _forgery(folder, _sheet_of(card, part, by_path, by_stem))
            card = _card(told["src"]) if "src" in told else card.partition("_fake_")[0]
            source = nearby.get((part, card)) or reals.get(card) or f"{part}Images/reals/{card}.jpg"
            attack = read_kind(told.get("ctype") or told.get("type_transformation", UNKNOWN))
            more, tampered = {"source": source}, (told["field"],) if "field" in told else ()
        named = _CARD.fullmatch(card)
        columns: Columns = {"subject": f"{named['template']}_{named['number']}" if named else card}
        if named:
            columns["template"] = named["template"]
        if _FRAME.fullmatch(stem(name)) or (named and named["frame"]):
            # A frame of a clip has other boxes than its flat card, so only its own name counts.
            source, aliases = f"{part}Images/reals/", [name]
        else:  # VIA knows svk_id_35.jpg as 35.jpg
            aliases = [source, *([f"{named['number']}.jpg"] if named else [])]
        sheet = boxes(source.rpartition("Images/reals/")[0], named["template"] if named else None)
        label: Label = "bona_fide" if match["side"] == "reals" else "attack"
        split = split_of_path(part.split("/")) or splits.get(name.rpartition("/")[2])
        notes = partial(_notes, sheet, folder.root / name, aliases, tampered)
        items.append(Item(folder.root / name, name, label, attack, split, columns | more, notes))
    return Dataset(folder.root, "sidtd", items)


def _listed_splits(folder: Folder, files: list[str]) -> dict[str, str | None]:
    """By file name, from the tables that SIDTD publishes, whose paths start on their author's computer."""
    splits: dict[str, str | None] = {}
    for name in sorted(filter(_SPLIT_TABLE.fullmatch, files), key=lambda name: "test_" in name):
        table = open_table(folder, name)
        file, split = first_of(FILE_COLUMNS, table.columns), split_of_table(name.rpartition("/")[2])
        splits |= {PureWindowsPath(row.cells.get(file, "")).name: split for row in table.rows}
    return splits


def _sheet_of(forgery: str, part: str, by_path: Mapping[str, str], by_stem: Mapping[str, str]) -> str | None:
    """A frame has a file of its own, or else shares that of the forgery that was filmed."""
    frame = _FRAME.fullmatch(forgery)
    names = [forgery, f"{forgery.removesuffix('_dewarped')}_info", *([frame[1]] if frame else [])]
    places = (f"{part}annotations/fakes/", part)
    near = (by_path.get(f"{place}{name}.json".lower()) for name in names for place in places)
    anywhere = (by_stem.get(name) for name in names if "_fake_" in name)
    return next(filter(None, (*near, *anywhere)), None)


def _via_files(folder: Folder, part: str, template: str | None) -> list[str]:
    directory = f"{part}Annotations/reals"
    if template and folder.find(f"{directory}/{template}.json"):
        return [f"{directory}/{template}.json"]
    return sorted(f"{directory}/{path.name}" for path in (folder.root / directory).glob("[!.]*.json"))


def _forgery(folder: Folder, name: str | None) -> dict[str, str]:
    told = (name and read_json(folder, name)) or {}
    if not isinstance(told, dict):
        raise InputError(f"{name} should hold one object, with src, ctype and field")
    return {key: value for key, value in told.items() if isinstance(value, str) and value not in ("", "None")}


def _card(source: str) -> str:
    """`svk_id_35.jpg`, MIDV-2020's `svk_id/35.jpg` and the generator's `svk/id/35.jpg` are `svk_id_35`."""
    path = PureWindowsPath(source)  # which takes both kinds of slash
    joined = ("_".join((*path.parent.parts[-depth:], path.stem)) for depth in (1, 2))
    return next(filter(_CARD.fullmatch, joined), path.stem) if path.stem.isdecimal() else path.stem


def _notes(boxes: Boxes, image: Path, names: list[str], tampered: tuple[str, ...]) -> Notes:
    notes = boxes.notes(image, *names)
    unknown = {name: replace(notes.fields[name], value="") for name in tampered if name in notes.fields}
    return Notes(notes.document_quad, notes.fields | unknown, tampered)
