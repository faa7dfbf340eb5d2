import pytest

import specimen
from making import refusal
from specimen.plan.profile import Profile, read_profile, store_profile
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan

PROFILE = Profile(
    template="utopia-licence",
    parameters={"text.surname.size": 27, "text.sex.size": 27, "file.template.tables": "5 " * 64},
    artifacts={"attack": {"file.template.tables": "20 " * 64}},
    guides=["one@0123456789abcdef"],
)


@pytest.fixture(autouse=True)
def stored(library):
    return store_profile(PROFILE, "tuned", library)


def test_a_profile_lies_under_the_request_and_brings_its_template(tmp_path, stored):
    request = {"profile": "tuned", "count": 1, "parameters": {"text.sex.size": 25, "file.quality": 70}}
    (image,) = specimen.images(request)
    assert image.row["template"] == "utopia-licence"
    assert [image.annotation["fields"][name]["typography"]["size"] for name in ("surname", "sex")] == [27, 25]
    assert image.annotation["parameters"]["file.template"]["quality"] == 70
    manifest = specimen.generate(tmp_path / "out", request).manifest
    assert manifest["profile"] == {"reference": stored.asset.reference, "guides": PROFILE.guides}


@pytest.mark.parametrize(("match", "steps"), [(False, "5"), (True, "20")])
def test_classes_are_compressed_alike_unless_artifacts_are_matched(match, steps):
    images = specimen.images(
        profile="tuned", count=2, attacks={"copy-move": 1}, paired=True, match_artifacts=match
    )
    found = {
        (i.row["label"], i.annotation["parameters"]["file.template"]["tables"].split()[0]) for i in images
    }
    assert found == {("bona_fide", "5"), ("attack", steps)}


def test_a_profile_for_another_template_or_release_is_refused():
    assert "was tuned on utopia-licence" in refusal(profile="tuned", templates=["utopia-id"])
    with pytest.raises(specimen.InputError, match="upgrade"):
        read_profile(b'{"format_version": 99}', "a.json")


@pytest.mark.parametrize(
    ("tuned", "keys", "needs"),
    [
        ("deep", {"views": ["mobile"]}, True),
        ({"choice": {"plain": 0.4, "deep": 0.01}}, {"views": ["mobile"]}, True),
        ("deep", {"views": ["mobile"], "parameters": {"mobile.blend": "plain"}}, False),
        ("deep", {}, False),
        ("plain", {"views": ["mobile"], "rows": [{"mobile.blend": "plain"}]}, False),
        ("plain", {"views": ["mobile"], "rows": [{"mobile.blend": "deep"}]}, True),
    ],
)
def test_deep_blending_needs_torch_wherever_it_is_set(library, tuned, keys, needs):
    store_profile(Profile(parameters={"mobile.blend": tuned}), "blended", library)
    assert make_plan(Request(profile="blended", **keys), library, check=False).needs_torch == needs
