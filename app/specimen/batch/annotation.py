"""What is written beside each image: its annotation, and its row in `metadata.jsonl`."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from specimen.attacks.registry import NONE, Tampering
from specimen.batch.giveaways import giveaway
from specimen.batch.pipeline import Shot
from specimen.capture.subject import Picture
from specimen.capture.views import VIEWS
from specimen.core.geometry import Array, Box, frame, project
from specimen.plan.records import Plan
from specimen.plan.stages import stages_for
from specimen.render.fields import FIELD_KINDS

FORMAT_VERSION = 1
LEGEND_CLASS = "legend"
_SAME = np.eye(3).tolist()
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def mask_classes(plan: Plan) -> dict[str, int]:
    """A mask's value for each field of the batch's templates; 0 is everything else."""
    names = sorted({name for template in plan.assets.distinct_templates for name in template.spec.fields})
    return {name: value for value, name in enumerate(dict.fromkeys([LEGEND_CLASS, *names]), 1)}


def row(plan: Plan, shot: Shot) -> dict[str, Any]:
    """Without the file names. Every row of a batch has the same columns and types."""
    record, person = shot.record, shot.record.holder.attributes
    columns = _kind(shot) | {
        "subject": record.subject,
        "pair": record.pair,
        "portrait": person["portrait"],
        "scene": shot.scene.id if shot.scene else "",
        "sex": person["sex"],
        "age": person["age"],
        "group": person["group"],
        "skin_tone": plan.assets.portraits.skin_tone(person["portrait"]),
    }
    if len(plan.request.sides) > 1:
        columns["document_id"] = f"{record.number:06}"
    if plan.request.has_scenes:
        captured = vars(record.settings[VIEWS[shot.view].scope.name]) | shot.picture.applied
        columns["device"] = captured.get("device") or ""
    if plan.attacked:
        columns["strength"] = float(record.settings["attack"].strength)
    if any(isinstance(plan.assets.attacks[kind], Tampering) for kind in plan.attacked):
        columns["giveaway"] = giveaway(shot.document, shot.changes, plan.request.reference_date)
    return columns | dict(record.labels)


def _kind(shot: Shot) -> dict[str, Any]:
    return {
        "label": "attack" if shot.record.attack else "bona_fide",
        "attack": "+".join(shot.record.attack) or NONE,
        "view": shot.view,
        "side": shot.document.side,
        "template": shot.document.template.name,
    }


def annotation(plan: Plan, shot: Shot, classes: dict[str, int]) -> dict[str, Any]:
    record, document, picture = shot.record, shot.document, shot.picture
    boxes = [
        frame(document.pixels),
        *(legend.box for legend in document.legends),
        *(field.box for field in document.fields.values()),
        *(change.box for change in shot.changes),
    ]
    places = iter(_places(boxes, picture))
    card = next(places)
    legends = [{"text": legend.text, **next(places)} for legend in document.legends]
    fields = {
        name: {
            "kind": field.kind,
            "value": field.value,
            **next(places),
            "mask_class": classes[name],
            FIELD_KINDS[field.kind].details: vars(field.style) | field.layer.applied,
        }
        for name, field in document.fields.items()
    }
    tampered = [
        {
            "attack": c.attack,
            "field": c.field,
            "before": c.before,
            "after": c.after,
            **next(places),
            **c.details,
        }
        for c in shot.changes
    ]
    return {
        "format_version": FORMAT_VERSION,
        "width": picture.pixels.shape[1],
        "height": picture.pixels.shape[0],
        "dpi": picture.dpi and round(picture.dpi, 2),
        **_kind(shot),
        "subject": record.subject,
        "person": dict(sorted(record.holder.attributes.items())),
        "portrait": record.holder.portrait,
        "scene": shot.scene and {"id": shot.scene.id, "tags": dict(shot.scene.tags)},
        "document_quad": card["quad"],
        "legend_quad": legends[0]["quad"],
        "legends": legends,
        "homography": (picture.homography / picture.homography[2, 2]).tolist(),
        "occluder": None if picture.hidden is None else picture.hidden.round(1).tolist(),
        "fields": fields,
        "tampered": tampered,
        "parameters": _parameters(plan, shot),
        "held_back": shot.held_back,
    }


def applied_value(scopes: Mapping[str, Mapping[str, Any]], key: str) -> str:
    """Of an annotation's parameters. In `key`, `file.quality` stands for `file.mobile.quality` too."""
    scope, _, name = key.rpartition(".")
    own = (values for other, values in scopes.items() if scope in (other, other.partition(".")[0]))
    value = next((values[name] for values in own if name in values), None)
    return "" if value is None or isinstance(value, list | dict) else str(value)


def _parameters(plan: Plan, shot: Shot) -> dict[str, Any]:
    scopes = stages_for([shot.view], [plan.assets.attacks[kind] for kind in shot.record.attack])
    applied = shot.applied
    return {
        scope.name: vars(shot.record.settings[scope.name]) | applied.get(scope.name, {}) for scope in scopes
    }


def _places(boxes: Sequence[Box], picture: Picture) -> list[dict[str, Any]]:
    """Each box's quad, its upright bounds within the image, and how much of it can be seen."""
    if picture.hidden is None and picture.homography.tolist() == _SAME:
        whole_image = frame(picture.pixels)
        if all(box.intersection(whole_image) == box for box in boxes):
            return [_as_it_is(*box) for box in boxes]
    flat = np.array(boxes, float)
    quads = project(picture.homography, flat[:, None, :2] + _CORNERS * flat[:, None, 2:]).round(2)
    size = frame(picture.pixels).size
    low, high = quads.min(axis=1), quads.max(axis=1)
    whole = ((low >= -0.5) & (high <= np.add(size, 0.5))).all(axis=1) & (picture.hidden is None)
    low, high = np.floor(low).clip(0, size), np.ceil(high).clip(0, size)
    uprights = np.hstack([low, high - low]).astype(int).tolist()
    shares = [
        1.0 if seen else _share_seen(quad, picture) for seen, quad in zip(whole.tolist(), quads, strict=True)
    ]
    return [
        {"quad": quad, "bbox": bbox, "visible": share == 1, "visible_share": share}
        for quad, bbox, share in zip(quads.tolist(), uprights, shares, strict=True)
    ]


def _as_it_is(x: int, y: int, width: int, height: int) -> dict[str, Any]:
    left, top, right, bottom = map(float, (x, y, x + width, y + height))
    quad = [[left, top], [right, top], [right, bottom], [left, bottom]]
    return {"quad": quad, "bbox": [*map(int, (x, y, width, height))], "visible": True, "visible_share": 1.0}


def _share_seen(quad: Array, picture: Picture) -> float:
    polygon = quad.astype(np.float32)
    area = cv2.contourArea(polygon)
    seen, inside = cv2.intersectConvexConvex(polygon, frame(picture.pixels).quad.astype(np.float32))
    if seen > 0 and picture.hidden is not None:
        seen -= max(
            0, cv2.intersectConvexConvex(inside, cv2.convexHull(picture.hidden.astype(np.float32)))[0]
        )
    return round(min(max(seen / area, 0), 1), 3) if area else 0.0
