import json
from datetime import date

import pytest

import specimen
from making import people, refusal
from specimen.people.dates import age_on


@pytest.fixture
def from_file(tmp_path):
    def read(text, name="people.csv", **keys):
        (tmp_path / name).write_text(text, "utf-8")
        return list(specimen.images(metadata=tmp_path / name, **keys))

    return read


def values(images, field):
    return [image.annotation["fields"][field]["value"] for image in images]


def test_rows_are_printed_as_given_and_other_columns_become_labels(from_file):
    images = from_file("Last Name,DOB,Document No,Cohort\nde la Cruz,17 March 1984,000123,pilot\nLi,,,\n")
    assert values(images, "surname") == ["DE LA CRUZ", "LI"]
    assert (values(images, "birth_date")[0], values(images, "document_number")[0]) == ("17.03.1984", "000123")
    assert [image.row["cohort"] for image in images] == ["pilot", ""]


def test_a_row_sets_its_own_template_portrait_attack_and_parameters(from_file):
    face = "f-34-tan-brown-9f3a2c11d0"
    first, second = from_file(
        f"template,portrait,attack,text.surname.size\nutopia-licence,{face},copy-move,\n,,,25\n"
    )
    assert [first.row[key] for key in ("template", "portrait", "attack")] == [
        "utopia-licence",
        face,
        "copy-move",
    ]
    assert (first.row["sex"], first.row["age"], first.row["group"]) == ("F", 34, "tan")
    assert second.annotation["fields"]["surname"]["typography"]["size"] == 25


def test_every_bad_row_is_reported_and_nothing_is_written(tmp_path):
    (tmp_path / "a.csv").write_text(
        f"surname,sex,birth_date,age\nA,Q,,\nB,F,1990-02-30,\nFine,F,,\n{'W' * 90},M,,\nC,F,1990-01-01,12\n"
    )
    with pytest.raises(specimen.InputError) as caught:
        specimen.generate(tmp_path / "out", metadata=tmp_path / "a.csv")
    places = [(problem.row, problem.column) for problem in caught.value.problems]
    assert places == [(2, "sex"), (3, "birth_date"), (5, "surname"), (6, "age")]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("column", ["surnme", "birht_date", "expiry_dat", "text.surname.siez", "label"])
def test_a_column_that_looks_like_another_is_an_error(from_file, column):
    with pytest.raises(specimen.InputError, match=f"column {column}"):
        from_file(f"sex,{column}\nF,1\n")


def test_a_date_column_is_read_one_way(from_file):
    assert values(from_file("birth_date\n03/04/1990\n04/25/1990\n"), "birth_date")[0] == "04.03.1990"
    with pytest.raises(specimen.InputError, match="ambiguous"):
        from_file("birth_date\n03/04/1990\n")
    assert values(from_file("birth_date\n03/04/1990\n", date_order="day-first"), "birth_date") == [
        "03.04.1990"
    ]
    with pytest.raises(specimen.InputError, match="mixes day-first"):
        from_file("birth_date\n25/04/1990\n04/25/1990\n")


def test_json_holds_rows_or_distributions(from_file):
    assert values(from_file('[{"surname": "Ode"}]', "a.json"), "surname") == ["ODE"]
    drawn = from_file(json.dumps({"count": 4, "sex": {"choice": ["F", "M"], "quota": True}}), "b.json")
    assert sorted(image.row["sex"] for image in drawn) == ["F", "F", "M", "M"]


def test_what_is_missing_agrees_with_what_is_given():
    rows = [
        {"given_names": "Margaret"},
        {"given_names": "Дмитрий"},
        {"age": 6},
        {"expiry_date": "2030-05-01"},
    ]
    margaret, dmitri, child, expiring = people(rows=rows)
    assert (margaret["sex"], dmitri["sex"], dmitri["locale"]) == ("F", "M", "ru_RU")
    assert 95 < child["height"] < 135
    assert expiring["issue_date"] == date(2020, 5, 2)


def test_invented_people_are_coherent():
    today = date(2027, 1, 1)
    for person in people(count=400, people={"age": {"uniform": [0, 100]}, "locale": "de_DE"}):
        assert person["age"] == age_on(today, person["birth_date"])
        assert person["birth_date"] <= person["issue_date"] <= today < person["expiry_date"]
        assert 11 < person["weight"] / (person["height"] / 100) ** 2 < 40
        face = person["portrait"].split("-")
        assert face[:4] == [person["sex"].lower(), str(person["age"]), person["group"], person["eye_colour"]]


def test_a_group_that_no_portrait_has_is_an_error():
    assert "no illustrated portrait" in refusal(people={"group": "green"})
    assert "not this person's" in refusal(rows=[{"sex": "M", "portrait": "f-34-tan-brown-9f3a2c11d0"}])
