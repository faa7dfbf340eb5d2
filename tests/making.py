"""Makes documents in memory, with their pixels before encoding."""

import shutil

import pytest

from specimen.batch.annotation import annotation, mask_classes
from specimen.batch.pipeline import shots
from specimen.core.errors import InputError
from specimen.core.library import Library, bundled
from specimen.plan.request import read_request
from specimen.plan.resolve import make_plan


def plan_of(**request):
    return make_plan(read_request(request), Library())


def made(**request):
    """Each shot with its annotation."""
    plan = plan_of(**request)
    for record in plan:
        for shot in shots(plan, record):
            yield shot, annotation(plan, shot, mask_classes(plan))


def people(**request):
    return [record.holder.attributes for record in plan_of(**request)]


def refusal(**request):
    with pytest.raises(InputError) as caught:
        plan_of(**request)
    return str(caught.value)


def edited_template(folder, *replacements, base="utopia-id"):
    """A copy of a bundled template, named `own`, with pairs of old and new text in its spec."""
    shutil.copytree(bundled("templates") / base, folder)
    spec = folder / "template.toml"
    text = spec.read_text("utf-8").replace(f'name = "{base}"', 'name = "own"')
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    spec.write_text(text, "utf-8")
    return folder
