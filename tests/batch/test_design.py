from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import specimen
from making import people, plan_of, refusal
from specimen.batch import matched_sets
from specimen.batch.folder import held_back_notice
from specimen.core.distributions import Distribution
from specimen.plan.request import SPLITS
from specimen.plan.splits import drawn_layout


def test_quotas_are_exact():
    drawn = people(count=200, people={"group": {"choice": {"dark": 7, "light": 3}, "quota": True}})
    assert Counter(person["group"] for person in drawn) == {"dark": 140, "light": 60}


def test_templates_attacks_and_splits_get_their_exact_shares():
    records = list(
        plan_of(
            count=200,
            templates={"utopia-id": 3, "utopia-licence": 1},
            attacks={"copy-move": 0.3},
            splits={"train": 0.8, "test": 0.2},
        )
    )
    assert Counter(record.template.partition("@")[0] for record in records)["utopia-licence"] == 50
    attacked = Counter(record.split for record in records if record.attack)
    assert attacked == {"train": 48, "test": 12}
    assert sorted(record.number for record in records) == list(range(200))


def test_balance_is_joint():
    balance = {"sex": ["F", "M"], "age": [[18, 39], [40, 80]], "group": ["light", "tan", "dark"]}
    cells = Counter((p["sex"], p["age"] >= 40, p["group"]) for p in people(count=60, balance=balance))
    assert sorted(cells.values()) == [5] * 12
    assert "use 48 or 60" in refusal(count=50, balance=balance)


def test_a_matched_set_differs_in_one_attribute_only():
    records = list(plan_of(count=12, views=["mobile"], matched={"group": ["light", "dark"]}))
    for one, other in zip(records[::2], records[1::2], strict=True):
        first, second = one.holder.attributes, other.holder.attributes
        assert {key for key in first if first[key] != second[key]} == {"group", "portrait"}
        assert one.pair and (one.pair, one.scene, one.settings) == (other.pair, other.scene, other.settings)


def test_splits_share_no_person_portrait_or_scene():
    records = list(
        plan_of(
            count=120,
            views=["mobile"],
            attacks={"crop-replace": 0.3, "portrait-swap": 0.3},
            splits={"train": 2, "validation": 1, "test": 1},
        )
    )
    owners = {}
    for record in records:
        things = [record.subject, record.holder.portrait.id, record.scene.id]
        for donor in record.donors.values():
            things += [donor.subject, donor.content.values["portrait"]]
        assert all(owners.setdefault(thing, record.split) == record.split for thing in things)


def test_rows_of_one_person_stay_in_one_split():
    rows = [{"subject": f"p{i // 3}"} for i in range(30)]
    records = list(plan_of(rows=rows, splits={"train": 1, "test": 1}))
    assert (
        len({(r.subject, r.split, r.holder.attributes["surname"], r.holder.portrait.id) for r in records})
        == 10
    )


def test_a_field_outranks_its_group_and_a_row_outranks_the_request():
    parameters = {"text.size": 24, "text.surname.size": 28}
    plain, own = plan_of(rows=[{"sex": "F"}, {"text.size": 26}], parameters=parameters)
    assert [plain.holder.content.styles[name].size for name in ("sex", "surname")] == [24, 28]
    assert [own.holder.content.styles[name].size for name in ("sex", "surname")] == [26, 26]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"cuont": 3}, "did you mean 'count'"),
        ({"templates": ["utopia"]}, "did you mean 'utopia-id'"),
        ({"templates": ["/etc"]}, "not among the templates"),
        ({"count": 10**9}, "count"),
        ({"parameters": {"scan.dpi": 300}}, "would have no effect"),
        ({"parameters": {"text.font": "Comic"}}, "is not a font"),
        ({"parameters": {"text.stroke": {"uniform": [0, 9]}}}, "outside"),
        ({"attacks": {"copy-move": 0.7, "crop-replace": 0.7}}, "more than 1"),
        ({"attacks": {"print": 0.5}}, "every class must get the same views"),
        ({"attacks": {"screen": 0.5}, "views": ["scan", "mobile"]}, "screen has no scan view"),
        ({"attacks": {"portrait-swap": 0.5}, "sides": ["back"]}, "untouched, yet labelled an attack"),
        ({"templates": ["utopia-passport"], "sides": ["back"]}, "has no back"),
        ({"paired": True}, "without attacks"),
        ({"match_artifacts": True}, "without a profile"),
        ({"rows": [{"sex": "F"}], "count": 2}, "leave count out"),
    ],
)
def test_a_request_that_would_not_give_what_it_asks_is_refused(request_, message):
    assert message in refusal(**request_)


FIVE = ("inpaint-rewrite", "crop-replace", "copy-move", "portrait-swap", "portrait-morph")


def test_shares_are_exact_over_all_splits():
    splits = {"train": 0.7, "validation": 0.15, "test": 0.15}
    plan = plan_of(count=100, attacks=dict.fromkeys(FIVE, 0.1), splits=splits)
    drawn = Counter(plan.design.given(unit, {}, unit)["attack"] for unit in plan.layout)
    assert drawn == dict.fromkeys(FIVE, 10) | {"none": 50}


@given(st.integers(3, 120), st.lists(st.integers(1, 9), min_size=3, max_size=3))
def test_a_quota_deals_each_quantile_once_and_evenly(count, weights):
    layout = drawn_layout(count, 1, dict(zip(SPLITS, weights, strict=True)), 0)
    quota = Distribution(choice=["a"], quota=True)
    dealt = {unit: unit.quantile("key", quota) for unit in layout}
    assert sorted(dealt.values()) == [(place + 0.5) / count for place in range(count)]
    assert all(abs(u * unit.among - unit.rank("key") - 0.5) <= 1 for unit, u in dealt.items())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"attacks": {"copy-move": 0.02}},
            "copy-move would get no document at a share of 0.02; raise its share, or the count to 50",
        ),
        ({"templates": {"utopia-id": 99, "utopia-passport": 1}}, "utopia-passport would get no"),
        ({"people": {"sex": {"choice": {"F": 99, "X": 1}, "quota": True}}}, "X would get no"),
        ({"count": 2, "splits": dict.fromkeys(SPLITS, 1)}, "test would get no"),
    ],
)
def test_a_share_that_rounds_to_nothing_is_refused(keys, message):
    assert message in refusal(**keys)


SMALL_PHOTO = {"views": ["mobile"], "parameters": {"mobile.width": 640, "mobile.height": 640}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (SMALL_PHOTO | {"matched": {"mobile.defocus": [2, 4, 6]}}, "2.* and 4.* both become about"),
        ({"matched": {"mrz.weight": [400, 700]}, "sides": ["back"]}, "give the same image"),
    ],
)
def test_a_matched_set_that_collapses_is_refused(tmp_path, monkeypatch, keys, message):
    with pytest.raises(specimen.InputError, match=message):
        specimen.images(count=6, **keys)
    monkeypatch.setattr(matched_sets, "_TRIED", 0)  # as when only a late set collapses
    with pytest.raises(specimen.InputError, match=message):
        specimen.generate(tmp_path, count=6, workers=1, **keys)
    assert not list(tmp_path.iterdir())


def test_images_that_were_held_back_are_counted(tmp_path):
    batch = specimen.generate(tmp_path, count=4, matched={"mobile.defocus": [0, 6]}, workers=1, **SMALL_PHOTO)
    counts = batch.manifest["counts"]
    assert counts["held_back_by"]["mobile.defocus"] == 2 <= counts["held_back"]
    assert "mobile.defocus in 2" in held_back_notice(counts)


def test_bona_fide_sets_need_not_differ_in_an_attacks_parameter(tmp_path):
    keys = {"count": 4, "attacks": {"copy-move": 0.5}, "paired": True, "workers": 1}
    assert specimen.generate(tmp_path, matched={"attack.strength": [0, 1]}, **keys).finished


def test_lithuanian_names_agree_with_sex_and_a_locale_without_any_is_refused():
    for person in people(count=30, people={"locale": "lt_LT"}):
        woman = person["sex"] == "F"
        assert person["surname"].endswith("ienė") == woman
        assert all(name.endswith("s") != woman for name in person["given_names"].split())
    assert "no names by sex" in refusal(people={"locale": "en_PK"})
