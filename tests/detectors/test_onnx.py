"""ONNX models as torch, Keras and Hugging Face export them."""

import json

import numpy as np
import pytest
from PIL import Image

from specimen.core.errors import InputError
from specimen.detectors import add_onnx, open_detector, probe_of

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
FIRST = np.random.default_rng(0).normal(size=(3, 128)).astype("f") * 0.3
SECOND = np.random.default_rng(1).normal(size=(128, 2)).astype("f") * 0.1


@pytest.fixture
def write(tmp_path):
    """A classifier of the mean colour. `before` turns `x` into a batch with its channels first."""

    def write(
        shape="n,3,64,64", outputs="float[n,2] logits", before="Identity(x)", after="", maker="", **saving
    ):
        model = onnx.parser.parse_model(
            f"""<ir_version: 8, opset_import: ["": 13], producer_name: "{maker}">
            tiny (float[{shape}] x) => ({outputs}) <float step = {{0.003921569}}, int64[1] zero = {{0}}> {{
                images = {before}
                means = ReduceMean<axes=[2, 3], keepdims=0>(images)
                features = MatMul(means, a)
                logits = MatMul(features, b)
                {after}
            }}"""
        )
        model.graph.initializer.extend(map(onnx.numpy_helper.from_array, (FIRST, SECOND), "ab"))
        (tmp_path / "export").mkdir(exist_ok=True)
        onnx.save(model, tmp_path / "export/model.onnx", **saving)
        return tmp_path / "export/model.onnx"

    return write


@pytest.fixture
def score(cards, library):
    def score(path, higher_means="attack", output=None, **steps):
        add_onnx(path, "m", library, higher_means=higher_means, preprocessing=steps, output=output)
        return open_detector("m", library).score([probe_of(cards.items[1])])[0].score

    return score


def expected(cards, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)):
    pixels = np.asarray(Image.open(cards.items[1].path).resize((64, 64), Image.Resampling.BILINEAR)) / 255
    return of_means(((pixels - mean) / std).mean(axis=(0, 1)))


def of_means(means):
    logits = means @ FIRST @ SECOND
    return pytest.approx(1 / (1 + np.exp(logits[0] - logits[1])), abs=1e-3)


LAST = "Transpose<perm=[0, 3, 1, 2]>(x)"
BESIDE = {"save_as_external_data": True, "location": "model.onnx.data"}
EXPORTS = {
    "weights beside it": BESIDE,
    "a file for each tensor": {"save_as_external_data": True, "all_tensors_to_one_file": False},
    "free axes": {"shape": "batch_size,num_channels,height,width"},
    "channels last": {"shape": "n,64,64,3", "before": LAST},
    "free axes, channels last": {"shape": "n,height,width,channels", "before": LAST},
    "no batch": {"shape": "3,64,64", "before": "Unsqueeze(x, zero)"},
    "features first": {"outputs": "float[n,128] features, float[n,2] logits"},
    "outputs without telling names": {
        "outputs": "float[n,128] features, int64[n,1] label, float[n,2] out_2",
        "after": "label = ArgMax<axis=1>(logits)\n out_2 = Identity(logits)",
    },
    "softmax": {"outputs": "float[n,2] y", "after": "p = Softmax(logits)\n y = Identity(p)"},
}


@pytest.mark.parametrize("export", EXPORTS)
def test_it_scores_as_the_plain_export_does(write, score, cards, library, export):
    assert score(write(**EXPORTS[export]), size=(64, 64)) == expected(cards)
    assert open_detector("m", library).threshold == 0.5
    assert len(list(library.find("detectors", "m").folder.iterdir())) == 2


def test_outputs_that_leave_a_choice_are_listed(write, score, cards):
    path = write(outputs="float[n,2] p, float[n,2] q", after="p = Neg(logits)\n q = Identity(logits)")
    with pytest.raises(InputError, match=r"p \[.*q \[.*--output-name"):
        score(path)
    assert score(path, output={"name": "q"}) == expected(cards)
    with pytest.raises(InputError, match="look like features"):
        score(write(outputs="float[n,128] features"))


@pytest.mark.parametrize("way", ["parent", "absolute", "link", "missing"])
def test_no_file_outside_the_models_folder_is_read(write, score, tmp_path, way):
    path = write(**BESIDE)
    outside = path.with_name("model.onnx.data").rename(tmp_path / "outside")
    model = onnx.load(path, load_external_data=False)
    if way == "link":
        path.with_name("model.onnx.data").symlink_to(outside)
    elif way != "missing":
        for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
            if entry.key == "location":
                entry.value = "../outside" if way == "parent" else str(outside)
        path.write_bytes(model.SerializeToString())
    with pytest.raises(
        InputError, match="not beside it" if way == "missing" else "outside the model's folder"
    ):
        score(path)


def test_a_keras_model_gets_raw_pixels_if_it_scales_them_and_is_asked_about_if_not(write, score, cards):
    keras = {"shape": "n,64,64,3", "maker": "tf2onnx"}
    scaled = write(**keras, before="Mul(x, step)\n images_ = Transpose<perm=[0, 3, 1, 2]>(images)")
    model = onnx.load(scaled)
    model.graph.node[2].input[0] = "images_"
    onnx.save(model, scaled)
    assert score(scaled) == expected(cards, 0, 1)
    with pytest.raises(InputError, match="--mean 0 --std 1"):
        score(write(**keras, before=LAST))
    assert score(write(**keras, before=LAST), mean=(0.5,) * 3, std=(0.5,) * 3) == expected(cards, 0.5, 0.5)


def test_a_grey_model(write, score, cards):
    grey = np.asarray(Image.open(cards.items[1].path).convert("L")).mean() / 255
    path = write(shape="n,1,64,64", before="Concat<axis=1>(x, x, x)")
    assert score(path, mean=(0,) * 3, std=(1,) * 3) == of_means(np.full(3, grey))


@pytest.mark.parametrize(
    ("processor", "settings"),
    [
        ("ViT", {"size": {"height": 48, "width": 64}}),
        ("ConvNext", {"size": {"shortest_edge": 56}}),
        ("CLIP", {"size": {"shortest_edge": 64}, "crop_size": {"height": 48, "width": 48}}),
    ],
)
def test_a_hugging_face_export_is_fed_as_its_processor_does(write, score, cards, processor, settings):
    own = getattr(pytest.importorskip("transformers"), f"{processor}ImageProcessor")(**settings)
    path = write(shape="batch_size,num_channels,height,width")
    own.save_pretrained(path.parent)
    means = np.asarray(own(Image.open(cards.items[1].path))["pixel_values"][0]).mean(axis=(1, 2))
    assert score(path) == of_means(means)
    path.with_name("config.json").write_text(json.dumps({"id2label": {"0": "Fake", "1": "Real"}}))
    assert 1 - score(path) == of_means(means) and 1 - score(path, "bona-fide") == of_means(means)


def test_saved_as_one_file_it_needs_nothing_beside_it(write, score, cards, tmp_path):
    from specimen.detectors.onnx_export import Export

    path = write(shape="n,c,h,w", **BESIDE)
    config = {"size": 64, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    path.with_name("preprocessor_config.json").write_text(json.dumps(config))
    Export(path).save(tmp_path / "alone.onnx")
    assert score(tmp_path / "alone.onnx") == expected(cards, 0.5, 0.5)
