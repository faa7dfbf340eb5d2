import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import specimen
from specimen.core import images
from specimen.core.errors import InputError
from specimen.core.library import baseline
from specimen.core.options import read_settings
from specimen.datasets import read_dataset
from specimen.detectors import Probe, TrainingSettings, describe_detector, open_detector, probe_of, train

QUICK = {"epochs": 8, "batch_size": 16}


def drawn(folder, alter, attack="copy-move", masks=False):
    """Grey cards of 20 people, each also as an attack; `alter(pixels, box)` gives the attack's file."""
    rng, rows = np.random.default_rng(0), ["file_name,label,attack,subject,tamper_mask_file_name"]
    for person in range(20):
        for label in ("bona_fide", "attack"):
            pixels, mask = cv2.blur(rng.integers(60, 200, (161, 255, 3), np.uint8), (3, 3)), ""
            name, data = f"{person}-{label}.jpg", images.encode_jpeg(pixels, 95, "4:4:4")
            if label == "attack":
                x, y = rng.integers(10, 190), rng.integers(10, 110)
                data = alter(pixels, box := np.s_[y : y + 36, x : x + 56])
                if masks:
                    (marked := np.zeros(pixels.shape[:2], np.uint8))[box] = 1
                    cv2.imwrite(folder / (mask := f"{person}-mask.png"), marked)
            (folder / name).write_bytes(data)
            rows.append(f"{name},{label},{attack if label == 'attack' else 'none'},p{person},{mask}")
    (folder / "labels.csv").write_text("\n".join(rows))
    data = read_dataset(folder)
    items = sorted((item for item in data.items if item.label), key=lambda item: item.columns["subject"])
    return replace(data, items=items[:28]), items[28:]


def darkened(pixels, box):
    pixels[box] //= 4
    return images.encode_jpeg(pixels, 95, "4:4:4")


def striped(pixels, box):
    pixels[::4] -= 50
    return images.encode_jpeg(pixels, 95, "4:4:4")


def scores(detector, items):
    return np.array([outcome.score for outcome in detector.score(list(map(probe_of, items)))])


def auc(detector, items):
    return roc_auc_score([item.label == "attack" for item in items], scores(detector, items))


def test_it_learns_from_masks_and_its_heat_lies_on_the_forgery(torch, library, tmp_path):
    seen, unseen = drawn(tmp_path, darkened, masks=True)
    detector = train(seen, TrainingSettings(**QUICK), "d", library)
    assert detector.record.kind == "patches" and detector.record.preprocessing.size == (255, 255)
    for item in unseen:
        (outcome,) = detector.stream_with_heat([probe := probe_of(item)])
        heat = outcome.heat
        assert [outcome] == detector.score([probe])
        assert (outcome.score >= detector.threshold) == (item.label == "attack")
        assert (heat.shape, heat.dtype) == ((161, 255), np.float32)
        if item.label == "attack":
            mask = cv2.imread(tmp_path / item.columns["tamper_mask_file_name"], cv2.IMREAD_GRAYSCALE) > 0
            assert (mask & (heat >= 0.5)).sum() / (mask | (heat >= 0.5)).sum() > 0.4
            assert mask.flat[detector.activation_map(probe).argmax()]
    assert next(detector.stream_with_heat([Probe(b"x")])).status == "unreadable"


@pytest.mark.parametrize(
    ("alter", "attack"), [(darkened, "copy-move"), (striped, "screen"), (darkened, "odd")]
)
def test_it_learns_from_labels_alone(torch, library, tmp_path, alter, attack):
    seen, unseen = drawn(tmp_path, alter, attack)
    assert auc(train(seen, TrainingSettings(**QUICK), "d", library), unseen) == 1


def test_compression_tells_it_nothing(torch, library, tmp_path):
    from specimen.detectors import Preprocessing
    from specimen.detectors.patches.cards import keep_card

    seen, _ = drawn(tmp_path, lambda pixels, box: images.encode_jpeg(pixels, 30), "screen")
    attack, bona_fide = (next(i for i in seen.items if i.label == label) for label in ("attack", "bona_fide"))
    attack.path.write_bytes(images.encode_jpeg(images.decode(bona_fide.path.read_bytes()), 30))
    steps = Preprocessing(size=(255, 255), mean=(0, 0, 0), std=(1, 1, 1))
    first = keep_card(attack, bona_fide, steps, tmp_path / "first.jpg")
    second = keep_card(bona_fide, attack, steps, tmp_path / "second.jpg")
    assert np.array_equal(first.pixels(), second.pixels())


@pytest.mark.slow
def test_a_resumed_training_ends_as_a_whole_one(torch, cards, library):
    settings, steps = TrainingSettings(epochs=12, pretrained=True), []

    def cancel(done, total):
        steps.extend([done] * bool(done))
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(cards, settings, "d", library, progress=cancel)
    resumed = train(cards, settings, "d", library, progress=cancel)
    assert steps == list(range(1, 13))
    assert resumed.reference == train(cards, settings, "d", library).reference


def test_opencv_gives_what_torch_gives(torch, library):
    from specimen.detectors.patches.evidence import with_detail
    from specimen.detectors.patches.network import patch_network, read_onnx

    read_onnx(network := patch_network().eval(), baseline().folder / "model.onnx")
    for size in ((96, 160), (48, 32)):
        pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
        wanted = (
            network((torch.tensor(with_detail(pixels)).permute(2, 0, 1)[None] / 255 - 0.5) / 0.25)[0]
            .detach()
            .numpy()
        )
        assert open_detector("baseline", library)._maps(pixels) == pytest.approx(wanted, rel=1e-3, abs=1e-2)


def test_bad_masks_and_settings_are_named(torch, library, tmp_path):
    seen, _ = drawn(tmp_path, darkened, masks=True)
    cv2.imwrite(tmp_path / "0-mask.png", np.zeros((9, 9), np.uint8))
    with pytest.raises(InputError, match=r"0-mask\.png has another size"):
        train(seen, TrainingSettings(), "d", library)
    (tmp_path / "0-mask.png").unlink()
    with pytest.raises(InputError, match=r"0-mask\.png of 0-attack\.jpg is missing"):
        train(seen, TrainingSettings(), "d", library)
    with pytest.raises(InputError, match=r"not the model\.onnx of a patch detector"):
        train(seen, TrainingSettings(), "d", library, weights=tmp_path / "labels.csv")
    with pytest.raises(InputError, match="fine_tune goes with a timm model"):
        read_settings(TrainingSettings, {"fine_tune": True}, "the settings")


def test_the_baseline_finds_attacks_and_takes_any_image(library, tmp_path):
    batch = specimen.generate(
        tmp_path / "batch", count=8, views=["mobile"], attacks={"screen": 0.5}, workers=1
    )
    detector = open_detector("baseline", library)
    assert auc(detector, read_dataset(batch.folder).items) > 0.9
    assert describe_detector(detector.reference, library).record.kind == "patches"
    for shape in ((1, 1), (3, 3000), (500, 17)):
        (outcome,) = detector.stream_with_heat([Probe(images.encode_png(np.zeros((*shape, 3), np.uint8)))])
        assert 0 <= outcome.score <= 1 and outcome.heat.shape == shape


def test_the_baseline_needs_no_extra(cards):
    script = f"""
import sys
sys.modules.update(torch=None, onnx=None, onnxruntime=None)
from specimen.core.library import Library
from specimen.detectors import Probe, open_detector
print(open_detector("baseline", Library()).score([Probe(open({str(cards.items[0].path)!r}, "rb").read())]))
"""
    assert "status='ok'" in subprocess.check_output([sys.executable, "-c", script], text=True)
