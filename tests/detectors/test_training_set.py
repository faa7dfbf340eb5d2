import hashlib
import json
from dataclasses import replace

import pytest

import specimen
from specimen.detectors import TrainingSettings, train
from specimen.detectors.scores_file import joined_meta
from specimen.detectors.training_set import TrainingSet


def digests(items):
    return [hashlib.sha256(item.path.read_bytes()).digest() for item in items]


def overlap(known, items):
    found = known.overlap(items, digests(items))
    return sum(found.images.values()), sum(found.people.values())


def test_a_scoring_says_how_many_images_were_trained_on(cards, library, torch, tmp_path):
    items = [replace(item, split="train" if n < 23 else "test") for n, item in enumerate(cards.items)]
    data = replace(cards, items=items)
    tiny = TrainingSettings(arch="test_resnet", pretrained=False, size=64, cover=False)
    specimen.score(data, train(replace(data, items=items[:23]), tiny, "d", library), tmp_path / "s.csv")
    meta = json.loads((tmp_path / "s.meta.json").read_text())
    assert meta["trained_on"] == {"train": 23, "test": 0}
    assert meta["trained_on_people"] == {"train": 23, "test": 1}
    assert joined_meta([meta, meta])["trained_on"] == {"train": 46, "test": 0}


def test_a_part_of_the_training_data_is_recognised_among_other_images(cards):
    known = TrainingSet.of(cards, cards.items[:20], digests(cards.items[:20]))
    assert overlap(known, cards.items[12:]) == (8, 8)
    assert overlap(known, cards.items[20:]) == (0, 0)


@pytest.mark.parametrize("person", range(10))
def test_all_the_files_of_one_real_person_tell_nothing(cards, person):
    known = TrainingSet.of(cards, cards.items[:20], digests(cards.items[:20]))
    own = cards.items[2 * person : 2 * person + 2]
    assert overlap(known, [*own, *own, *cards.items[20:]]) == (0, 0)
    assert not any(part in known.slots + known.tags for d in digests(own) for part in (d[:8], d[-8:]))


def test_a_generated_person_is_recognised_in_another_image(cards):
    items = [replace(item, columns={"subject": f"{n // 2:012x}"}) for n, item in enumerate(cards.items)]
    known = TrainingSet.of(replace(cards, layout="batch"), items[:1], digests(items[:1]))
    assert (overlap(known, items[:1]), overlap(known, items[1:])) == ((1, 1), (0, 1))
