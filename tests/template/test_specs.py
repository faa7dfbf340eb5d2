import cv2
import pytest

import specimen
from making import edited_template
from specimen.template.catalogue import bundled_names, open_template, read_template

SHARED = "surname given_names sex birth_date birth_place document_number issue_date expiry_date"


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_templates_share_their_field_names(library, name):
    template = open_template(name, library)
    assert set(SHARED.split()) <= set(template.spec.fields)
    assert template.dpi >= 299.5


def test_a_new_template_needs_no_python(tmp_path, library, cli):
    folder = edited_template(
        tmp_path / "own",
        (
            '[fields.birth_place]\nkind = "text"',
            '[fields.birth_place]\nkind = "text"\nvalue = "{height} cm, {club}"',
        ),
        ("[values]", '[values]\nclub = { choice = ["Otters"] }'),
        ('format = "DD.MM.YYYY"', 'format = "DD MMM YY"'),
        ('format = "TD1"', 'format = "TD2"'),
        ("[2-9]#########", "#####"),
    )
    cli("template", "check", folder)
    cli("template", "add", folder)
    row = {"height": 171, "birth_date": "1984-03-17"}
    front, back = (
        i.annotation["fields"] for i in specimen.images(templates="own", rows=[row], sides=["front", "back"])
    )
    assert (front["birth_place"]["value"], front["birth_date"]["value"]) == ("171 CM, OTTERS", "17 MAR 84")
    assert list(map(len, back["mrz"]["value"].split())) == [36, 36]


def test_a_stored_version_outlives_a_change(tmp_path, library):
    folder = edited_template(tmp_path / "own")
    request = specimen.generate(tmp_path / "a", templates=[folder], count=1).manifest["request"]
    before = next(specimen.images(request)).data
    spec = folder / "template.toml"
    spec.write_text(spec.read_text("utf-8").replace("#15181c", "#550000"), "utf-8")
    assert (
        next(specimen.images(request)).data
        == before
        != next(specimen.images(templates=[folder], count=1)).data
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title =", "title ==", "not valid TOML"),
        ('case = "upper"', 'caze = "upper"', "caze: is not a known key"),
        ("[360, 148, 616, 48]", "[860, 148, 616, 48]", "fields.surname.box: reaches outside"),
        ("[360, 222, 616, 44]", "[360, 170, 616, 44]", "overlaps the box of surname"),
        ("[85.6, 53.98]", "[85.6, 85.6]", "other proportions"),
        ('"front.png"', '"missing.png"', "missing.png is not a plain file"),
        ('"front.png"', '"../front.png"', "sides.front.artwork"),
        ('"front-overlay.png"', '"back.png"', "no transparency"),
        ("[fields.town]", "[fields.village]", "prints 'village'"),
        ('"text.size" = 32', '"text.sise" = 32', "did you mean 'text.size'"),
        ("size = 35,", "size = 90,", "outside 22 to 40"),
    ],
)
def test_check_says_what_is_wrong(tmp_path, old, new, message):
    with pytest.raises(specimen.InputError, match=message):
        read_template(edited_template(tmp_path / "own", (old, new)))


def test_check_lists_all_faults_and_knows_the_fonts(tmp_path, cli):
    faults = ("[360, 148, 616, 48]", "[860, 148, 616, 48]"), ("[fields.town]", "[fields.village]")
    assert len(cli("template", "check", edited_template(tmp_path / "a", *faults), status=2)["problems"]) == 2
    unknown = edited_template(tmp_path / "b", ('"Noto Sans"', '"Noto Snas"'))
    assert "Noto Sans" in str(cli("template", "check", unknown, status=2))


def test_list_and_show(tmp_path, cli, library):
    assert set(bundled_names()) == {template["name"] for template in cli("template", "list")["templates"]}
    shown = cli("template", "show", "utopia-id", "--out", tmp_path / "a.png")
    assert shown["fields"]["surname"]["box"] == [360, 148, 616, 48]
    assert cv2.imread(str(tmp_path / "a.png")).shape[1] >= 1012
