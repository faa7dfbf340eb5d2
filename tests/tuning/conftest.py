import pytest

import specimen


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Two genuine cards and two forged ones, compressed apart as in SIDTD."""
    ways = {"none": (92, "4:4:4"), "inpaint-rewrite": (70, "4:2:0")}
    rows = [
        {
            "surname": name,
            "attack": attack,
            "file.quality": ways[attack][0],
            "file.subsampling": ways[attack][1],
        }
        for name, attack in zip(
            ("Quillfeather", "Oxenbridge", "Thistlewood", "Ravenscar"), [*ways] * 2, strict=True
        )
    ]
    folder = tmp_path_factory.mktemp("samples") / "samples"
    return specimen.generate(folder, rows=rows, seed=77, parameters={"text.softness": 0.8}, workers=1).folder
