"""SIDTD: `Images/reals`, `Images/fakes`, and the same under `Annotations`."""

import re
from dataclasses import replace
from functools import cache, partial
from pathlib import PureWindowsPath

from specimen.core.errors import InputError
from specimen.datasets.boxes import Boxes, read_json
from specimen.datasets.labels import read_kind, split_named
from specimen.datasets.model import NONE, UNKNOWN, Columns, Dataset, Item, Label, Notes
from specimen.datasets.paths import Folder, stem

_IMAGE = re.compile(r"(?P<part>(?:.*/)?)Images/(?P<side>reals|fakes)/(?P<name>.+)")
_CARD = re.compile(r"(?P<template>[a-z]{3}_[a-z]+)_(?P<number>\d+)(?P<frame>_.*)?")


def read_sidtd(folder: Folder, images: list[str]) -> Dataset | None:
    matches = [match for name in images if (match := _IMAGE.fullmatch(name))]
    if not matches:
        return None
    folder.check([match[0] for match in matches])
    reals = {stem(match[0]): match[0] for match in matches if match["side"] == "reals"}
    nearby = {(match["part"], stem(match[0])): match[0] for match in matches if match["side"] == "reals"}
    boxes = cache(lambda part, template: Boxes(folder, _via_files(folder, part, template)))
    items = []
    for match in matches:
        name, part = match[0], match["part"]
        card, source, attack, more = stem(name), name, NONE, Columns()
        tampered: tuple[str, ...] = ()
        if match["side"] == "fakes":
            told = _forgery(folder, f"{part}Annotations/fakes/{card}.json")
            card = _card(told["src"]) if "src" in told else card.partition("_fake_")[0]
            source = nearby.get((part, card)) or reals.get(card) or f"{part}Images/reals/{card}.jpg"
            attack, more = read_kind(told.get("ctype", UNKNOWN)), {"source": source}
            tampered = (told["field"],) if "field" in told else ()
        named = _CARD.fullmatch(card)
        columns: Columns = {"subject": f"{named['template']}_{named['number']}" if named else card}
        aliases = [source.rpartition("/")[2]]
        if named:
            columns["template"] = named["template"]
            # VIA knows svk_id_35.jpg as 35.jpg; a frame of a clip has other boxes than its card.
            aliases += [] if named["frame"] else [f"{named['number']}.jpg"]
        sheet = boxes(source.rpartition("Images/reals/")[0], named["template"] if named else None)
        label: Label = "attack" if match["side"] == "fakes" else "bona_fide"
        split = next(filter(None, map(split_named, part.split("/"))), None)
        notes = partial(_notes, sheet, aliases, tampered)
        items.append(Item(folder.root / name, name, label, attack, split, columns | more, notes))
    others = len(images) - len(items)
    remarks = (f"images left out, outside Images/reals and Images/fakes: {others:,}",) if others else ()
    return Dataset(folder.root, "sidtd", items, remarks=remarks)


def _via_files(folder: Folder, part: str, template: str | None) -> list[str]:
    directory = f"{part}Annotations/reals"
    if template and folder.find(f"{directory}/{template}.json"):
        return [f"{directory}/{template}.json"]
    return sorted(f"{directory}/{path.name}" for path in (folder.root / directory).glob("[!.]*.json"))


def _forgery(folder: Folder, name: str) -> dict[str, str]:
    told = read_json(folder, name) or {}
    if not isinstance(told, dict):
        raise InputError(f"{name} should hold one object, with src, ctype and field")
    return {key: value for key, value in told.items() if isinstance(value, str) and value not in ("", "None")}


def _card(source: str) -> str:
    """`svk_id_35.jpg`, or MIDV-2020's `images/svk_id/35.jpg`, is `svk_id_35`."""
    path = PureWindowsPath(source)  # which takes both kinds of slash
    joined = f"{path.parent.name}_{path.stem}"
    return joined if path.stem.isdecimal() and _CARD.fullmatch(joined) else path.stem


def _notes(boxes: Boxes, names: list[str], tampered: tuple[str, ...]) -> Notes:
    notes = boxes.notes(*names)
    unknown = {name: replace(notes.fields[name], value="") for name in tampered if name in notes.fields}
    return Notes(notes.document_quad, notes.fields | unknown, tampered)
