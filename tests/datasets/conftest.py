import json

import pytest


@pytest.fixture
def tree(tmp_path):
    """Writes files into a new folder. Readers open no image, so a list of names gives empty ones."""

    def write(images=(), files=None):
        root = tmp_path / "data"
        for name, content in (dict.fromkeys(images, "") | (files or {})).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return root

    return write


@pytest.fixture
def via():
    """A VIA 2 project: file name → field → (x, y, width, height, value), or four corners."""

    def region(name, place):
        if len(place) == 4:
            xs, ys = zip(*place, strict=True)
            shape, more = {"name": "polygon", "all_points_x": xs, "all_points_y": ys}, {}
        else:
            shape = {"name": "rect", **dict(zip(("x", "y", "width", "height"), place[:4], strict=True))}
            more = {"value": place[4]}
        return {"shape_attributes": shape, "region_attributes": {"field_name": name, **more}}

    def project(images):
        entries = {
            f"{name}1": {"filename": name, "regions": [region(*field) for field in fields.items()]}
            for name, fields in images.items()
        }
        return {"_via_settings": {}, "_via_img_metadata": entries}

    return project
