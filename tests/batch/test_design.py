from collections import Counter

import pytest

from making import people, plan_of, refusal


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
