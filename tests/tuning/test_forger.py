"""Samples by a hidden forger, whom tuning must find again; and safeguard 6."""

from types import SimpleNamespace

import numpy as np
import pytest

import specimen
from making import plan_of
from specimen.plan.profile import Profile, open_profile, read_profile, store_profile
from specimen.tuning.choices import Fit
from specimen.tuning.judge import Looks, Pair
from specimen.tuning.matching import mismatch, shortfall
from specimen.tuning.objective import Objective
from specimen.tuning.search import Searcher
from specimen.tuning.space import Space, Span

HIDDEN = {"font": "Tinos", "ink": "#505050", "size": {"uniform": [0.8, 1.0]}, "offset_y": 3, "cut_shift": 4}
HIDDEN |= {"size_error": 0, "position_error": 0, "tone_error": 0}
KINDS = {"inpaint-rewrite": 6 / 13, "crop-replace": 3 / 13}


@pytest.fixture(scope="module")
def forged(tmp_path_factory):
    parameters = {f"tamper.{name}": choice for name, choice in HIDDEN.items()}
    known = {"text.font": "Noto Sans", "text.weight": 400, "text.slant": "upright"}  # which saves time
    parameters |= known | {"tamper.field": "document_number", "flat.brightness": 1}
    folder = tmp_path_factory.mktemp("forged") / "samples"
    specimen.generate(folder, count=13, attacks=KINDS, parameters=parameters, seed=5, workers=1)
    result = specimen.tune(folder, template="utopia-id", name="forged", trials=2, hold_out=0, fix=known)
    return result, open_profile("forged", specimen.Library()).profile


def test_each_kind_gets_its_own_forger(forged):
    plan = plan_of(profile="forged", count=90, attacks={"profile": 1})
    drawn = {kind: [r.settings["tamper"] for r in plan if r.attack == (kind,)] for kind in KINDS}
    rewrites, cuts = drawn.values()
    assert (len(rewrites), len(cuts)) == (60, 30)
    assert {one.font for one in rewrites} == {"Tinos"} and {one.font for one in cuts} == {"any"}
    sizes = [one.size for one in rewrites]
    assert abs(np.mean(sizes) - 0.9) < 0.07 and 0.02 < np.std(sizes) < 0.1
    assert abs(np.mean([one.offset_y for one in rewrites]) - 3) < 0.5
    assert np.mean([one.prefer == "document_number" for one in rewrites]) > 0.7
    assert np.mean([one.cut_shift for one in cuts]) > 2 and {one.cut_shift for one in rewrites} == {0}


def test_built_in_guides_serve_where_none_is_named(forged):
    result, profile = forged
    assert "built-in ink" in result.built_in_guides and result.guides == profile.guides == []
    assert np.mean([*result.after.mismatch.values()]) < np.mean([*result.before.mismatch.values()])


def test_a_request_outranks_a_forger(forged):
    plan = plan_of(profile="forged", count=3, attacks={"inpaint-rewrite": 1}, parameters={"tamper.size": 1.3})
    assert {record.settings["tamper"].size for record in plan} == {1.3}


def test_a_mix_needs_a_profile_that_remembers_one(library):
    old = read_profile(b'{"format_version": 1, "parameters": {"tamper.size": 0.7}}', "old")
    store_profile(old, "old", library)
    assert next(iter(plan_of(profile="old", attacks={"inpaint-rewrite": 1}))).settings["tamper"].size == 0.7
    for keys, told in (({"profile": "old"}, "remembers no attacks"), ({}, "no profile is named")):
        with pytest.raises(specimen.InputError, match=told):
            plan_of(attacks={"profile": 0.5}, **keys)


def test_a_field_that_all_cards_share_is_forged_too(library):
    store_profile(Profile(forgers={"inpaint-rewrite": {"tamper.prefer": "sex"}}), "ours", library)
    for image in specimen.images(
        profile="ours", count=2, people={"sex": "F"}, attacks={"inpaint-rewrite": 1}
    ):
        (change,) = image.annotation["tampered"]
        assert change["field"] == "sex" and change["before"] != change["after"]


SAMPLES, CLASSES = np.array([0.0, 1, 2, 3, 2, 4, 5, 6]) + 2, np.array([""] * 4 + ["print"] * 4)


def test_forgeries_earn_by_scoring_as_the_samples_do():
    gaps = [mismatch(SAMPLES, SAMPLES + by * (CLASSES != ""), CLASSES) for by in (-4, -1, 0, 1, 4)]
    assert gaps[0] > gaps[1] > gaps[2] == 0 and gaps[2] < gaps[3] < gaps[4]
    assert shortfall(SAMPLES, SAMPLES - (CLASSES != ""), CLASSES) > 0
    assert shortfall(SAMPLES, SAMPLES + (CLASSES != ""), CLASSES) == 0


def test_subtler_forgeries_do_not_make_up_for_a_legend():
    raised = SAMPLES + 3
    assert mismatch(SAMPLES, raised, CLASSES) < mismatch(SAMPLES, raised - 3 * (CLASSES != ""), CLASSES)


class Subtlety:
    """A judge whose twins look more like their samples, and pass more often, the lower the strength."""

    def pairs(self, samples, fit, *_, **__):
        strength = fit.parameters.get("attack.strength", 0.5)
        looks = Looks("", 0, 5 * (1 - strength), (), 0)
        return [
            Pair("", kind, looks, {"guide": own}, {"guide": own + 8 * (strength - 0.5) * bool(kind)})
            for own, kind in zip(SAMPLES, CLASSES, strict=True)
        ]


@pytest.mark.parametrize("match", ["scores", "verdicts"])
def test_no_search_makes_forgeries_harder_than_the_samples(match):
    guide = specimen.from_callable(lambda _: 0, name="guide", higher_means="attack", threshold=7.5)
    samples = [SimpleNamespace(number=number, attack=kind) for number, kind in enumerate(CLASSES)]
    searcher = Searcher(samples, Fit(), Objective([guide], 1, [1], match), Subtlety(), lambda _: None)
    space = Space([Span("attack.strength", [0.5], (0, 1), False)], of_attacks=True)
    fit = searcher.search([space], "hyperband", 12, 0)
    assert max(searcher.trials, key=lambda trial: trial.objective).refused
    assert fit.parameters.get("attack.strength", 0.5) >= 0.5
