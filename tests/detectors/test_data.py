import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from specimen.core.errors import InputError
from specimen.core.geometry import Box
from specimen.core.images import decode, encode_jpeg, encode_png
from specimen.detectors import (
    Preprocessing,
    Probe,
    TrainingSettings,
    from_callable,
    score_items,
    write_scores,
)
from specimen.detectors.examples import Example, split_examples, with_covered
from specimen.detectors.occlusion import covered
from specimen.detectors.transforms import over_image, prepare, transform

PLAIN = {"mean": (0, 0, 0), "std": (1, 1, 1)}
NOISE = np.random.default_rng(0).integers(1, 256, (64, 96, 3), np.uint8)


@given(
    people=st.lists(st.tuples(st.integers(0, 20), st.integers(0, 40)), min_size=16, max_size=16),
    seed=st.integers(0, 99),
)
def test_no_person_or_portrait_is_on_both_sides(cards, people, seed):
    assume(
        people[0][0] not in [one[0] for one in people[1:]]
        and people[0][1] not in [one[1] for one in people[1:]]
    )
    items = [
        replace(item, columns=dict(zip(("subject", "portrait"), people[index // 2], strict=True)))
        for index, item in enumerate(cards.items)
    ]
    training, validation = split_examples(replace(cards, items=items), None, seed)
    assert len(training) + len(validation) == len(items)
    assert {one.attack for one in training} == {one.attack for one in validation} == {False, True}
    for column in ("subject", "portrait"):
        assert not {one.item.columns[column] for one in training} & {
            one.item.columns[column] for one in validation
        }


def test_a_test_split_is_never_trained_on(cards):
    items = [replace(item, split="train" if index < 24 else "test") for index, item in enumerate(cards.items)]
    training, validation = split_examples(replace(cards, items=items), None, 0)
    assert {one.item.split for one in training + validation} == {"train"}


def test_data_that_cannot_be_split(cards):
    with pytest.raises(InputError, match="cannot be split by person"):
        split_examples(replace(cards, items=cards.items[:2]), None, 0)
    with pytest.raises(InputError, match="needs both classes"):
        split_examples(replace(cards, items=cards.items[::2]), None, 0)


def test_the_document_is_rectified_and_its_map_lies_on_it():
    photo, card = np.zeros((200, 200, 3), np.uint8), Box(50, 20, 96, 64)
    photo[card.slices] = NOISE
    steps = Preprocessing(rectify=True, size=(96, 64), **PLAIN)
    assert np.array_equal(transform(photo, steps, card.quad), NOISE)
    laid = over_image(np.ones((4, 4)), photo, card.quad, steps)
    assert np.array_equal(laid > 0.5, photo[..., 0] > 0)


def test_the_first_papers_input():
    steps = TrainingSettings(arch="gan-attacks").preprocessing((224, 224), **PLAIN)
    pixels = prepare(Probe(encode_png(NOISE)), steps)
    assert (steps.size, pixels.shape) == ((744, 464), (448, 448, 3))
    assert pixels.any(axis=(1, 2)).tolist() == [False] * 8 + [True] * 432 + [False] * 8


def test_equalising_resaves_at_full_size():
    steps = TrainingSettings(equalise_compression=True, arch="any").preprocessing((96, 64), **PLAIN)
    assert np.array_equal(prepare(Probe(encode_png(NOISE)), steps), decode(encode_jpeg(NOISE, 75)))


@pytest.mark.parametrize("data", [b"", b"text", encode_jpeg(NOISE)[:-900], encode_png(NOISE)[:-900]], ids=len)
def test_a_damaged_file_is_not_scored(data):
    assert (
        from_callable(lambda pixels: 1, name="f", higher_means="attack").score([Probe(data)])[0].status
        == "unreadable"
    )


def test_a_function_and_its_scores_file(cards, tmp_path):
    answers = iter([0.25, None, float("nan"), "much"])
    detector = from_callable(lambda pixels: next(answers), name="f", higher_means="bona-fide")
    data = replace(cards, items=[replace(item, columns={"note": "=1+1"}) for item in cards.items[:5]])
    counts = write_scores(tmp_path / "s.csv", data, detector, score_items(detector, data.items))
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert counts == {"ok": 1, "no-answer": 1, "bad-answer": 2, "error": 1}
    assert [row["score"] for row in rows] == ["0.75", "", "", "", ""]
    assert rows[0]["note"] == "'=1+1"
    assert json.loads((tmp_path / "s.meta.json").read_text())["detector"] == "f@callable"


def test_a_table_of_labels_is_not_overwritten(cards):
    detector, labels = (
        from_callable(lambda pixels: 1, name="f", higher_means="attack"),
        cards.root / "labels.csv",
    )
    with pytest.raises(InputError, match="not a scores file"):
        write_scores(labels, cards, detector, score_items(detector, cards.items))
    assert labels.read_text().startswith("file_name,label,subject")


def test_covered_copies_differ_only_on_the_document_and_keep_their_class():
    pixels = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    card = Box(50, 60, 200, 120)
    copy = covered(pixels, card.quad, np.random.default_rng(1))
    assert 0 < (copy != pixels)[card.slices].mean() < 0.7
    copy[card.slices] = pixels[card.slices]
    assert np.array_equal(copy, pixels)
    examples = with_covered([Example(None, bool(n % 2), bytes([n])) for n in range(4)], 100)
    assert len({one.digest for one in examples}) == 16 and sum(one.attack for one in examples) == 8
