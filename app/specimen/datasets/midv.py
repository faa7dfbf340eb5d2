"""MIDV-2020, and DLC-2021, which films the same mock documents and copies of them."""

import re
from functools import cache, partial

from specimen.core.splits import split_of_path
from specimen.datasets.boxes import Boxes
from specimen.datasets.model import NONE, Columns, Dataset, Item, Label
from specimen.datasets.paths import Folder, suffix

TEMPLATE = r"(?P<template>[a-z]{3}_(?:id|passport|internalpassport))"
# images/alb_id/00.jpg, or a frame images/alb_id/00/000001.jpg
_MIDV = re.compile(rf"(?P<part>(?:.*/)?)images/{TEMPLATE}/(?P<number>\d\d)(?P<frame>/\d+)?\.\w+")
# images/alb_id/00.or0001/000001.jpg, or flattened to alb_id_00_or0001.jpg
_DLC = re.compile(
    rf"(?P<part>.*?)(?:images/)?{TEMPLATE}[/_](?P<number>\d\d)[._](?P<clip>(?P<code>or|cc|cg|re)\d{{4}})\D.*"
)
_DLC_KINDS = {"or": NONE, "cc": "print", "cg": "print", "re": "screen"}
_VIEWS = {"templates": "template", "scan": "scan", "photo": "mobile", "clips": "mobile"}


def read_dlc(folder: Folder, images: list[str], files: list[str]) -> Dataset | None:
    matches = [match for name in images if (match := _DLC.fullmatch(name))]
    if len(matches) < len(images) / 2:
        return None
    boxes = cache(lambda *names: Boxes(folder, names))
    present, beside = set(files), [name for name in files if "/" not in name and suffix(name) == ".json"]
    items = []
    for match in matches:
        name, attack = match[0], _DLC_KINDS[match["code"]]
        clip = f"{match['template']}/{match['number']}.{match['clip']}"
        own = f"{match['part']}annotations/{clip}.json"
        notes = partial(boxes(*([own] if own in present else beside)).notes, folder.root / name, name)
        label: Label = "bona_fide" if attack == NONE else "attack"
        columns = _columns(match) | {"view": "mobile", "clip": clip}
        items.append(Item(folder.root / name, name, label, attack, _split(match), columns, notes))
    folder.check([item.file_name for item in items])
    return Dataset(folder.root, "dlc-2021", items)


def read_midv(folder: Folder, images: list[str]) -> Dataset | None:
    """Every image is bona fide."""
    matches = [match for name in images if (match := _MIDV.fullmatch(name))]
    if len(matches) < len(images) / 2:
        return None
    boxes, top = cache(lambda name: Boxes(folder, [name])), folder.root.resolve().name
    items = []
    for match in matches:
        name, columns = match[0], _columns(match)
        sheet = f"{match['template']}/{match['number']}" if match["frame"] else match["template"]
        part = match["part"].rstrip("/").rpartition("/")[2] or top
        if view := _VIEWS.get(part.partition("_")[0]):
            columns["view"] = view
        notes = partial(boxes(f"{match['part']}annotations/{sheet}.json").notes, folder.root / name, name)
        items.append(Item(folder.root / name, name, "bona_fide", NONE, _split(match), columns, notes))
    folder.check([item.file_name for item in items])
    return Dataset(folder.root, "midv-2020", items)


def _columns(match: re.Match[str]) -> Columns:
    return {"subject": f"{match['template']}_{match['number']}", "template": match["template"]}


def _split(match: re.Match[str]) -> str | None:
    return split_of_path(match["part"].split("/"))
