"""What every view, field kind, attack and export must do. A new entry is tested here unasked."""

from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import specimen.web
from making import made, refusal
from specimen.attacks.registry import BUILT_IN, Presentation
from specimen.capture.views import VIEWS
from specimen.core.geometry import frame
from specimen.core.images import decode
from specimen.core.library import Library
from specimen.exports.formats import FORMATS
from specimen.plan.request import Request
from specimen.render.fields import FIELD_KINDS
from specimen.template.catalogue import bundled_names, open_template
from specimen.template.spec import FieldSpec
from specimen.tuning.views import DEVICES


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_is_what_its_entry_says(name):
    view = VIEWS[name]
    ((shot, annotation),) = made(count=1, views=[name])
    assert frame(decode(shot.file)).size == (annotation["width"], annotation["height"])
    assert {view.scope.name, view.file.name} <= annotation["parameters"].keys()
    assert view.file.name == f"file.{name}"
    assert bool(annotation["scene"]) == view.has_scene
    assert np.array_equal(shot.picture.homography, np.eye(3)) == view.flat
    assert all(field["visible_share"] > 0 for field in annotation["fields"].values())
    for kind, attack in BUILT_IN.items():
        if isinstance(attack, Presentation) and attack.medium not in view.media:
            assert f"has no {name} view" in refusal(views=[name], attacks={kind: 1})


def test_requests_and_tuning_know_every_view():
    assert Request.model_json_schema()["properties"]["views"]["items"]["enum"] == list(VIEWS)
    assert DEVICES.keys() == VIEWS.keys()
    assert "'mobile'" in refusal(views=["drone"])


def test_every_field_kind_is_declared_and_drawn_in_its_box():
    declared = {get_args(kind.model_fields["kind"].annotation)[0] for kind in get_args(FieldSpec)}
    drawn = set()
    for template in bundled_names():
        sides = list(open_template(template, Library()).spec.sides)
        for shot, annotation in made(count=1, templates=[template], sides=sides):
            document = shot.document
            for name, field in document.fields.items():
                area = document.template.spec.fields[name].box.slices
                assert FIELD_KINDS[field.kind].details in annotation["fields"][name]
                if (document.pixels[area] != document.template.blank(document.side).pixels[area]).any():
                    drawn.add(field.kind)
    assert declared == FIELD_KINDS.keys() == drawn


def test_the_web_page_offers_every_export():
    script = (Path(specimen.web.__file__).parent / "static" / "gallery.js").read_text("utf-8")
    assert not [name for name in FORMATS if f'["{name}", ' not in script]
