import copy

import numpy as np
import pytest
from PIL import Image

from specimen.core.errors import InputError
from specimen.detectors import Probe, add_onnx, add_weights, open_detector, probe_of
from specimen.detectors.features import embed


@pytest.fixture
def saved(torch, tmp_path):
    import timm
    from safetensors.torch import save_file

    def save(arch="test_resnet", classes=2, prefix=""):
        torch.manual_seed(0)
        model = timm.create_model(arch, num_classes=classes).eval()
        save_file({prefix + key: value for key, value in model.state_dict().items()}, tmp_path / "w")
        return model, tmp_path / "w"

    return save


@pytest.fixture
def redness(tmp_path):
    """Writes an ONNX model whose output is the mean of the red channel less that of the green."""
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")

    def write(shape):
        axes = [2, 3] if shape[1] == 3 else [1, 2]
        model = onnx.parser.parse_model(
            f"""<ir_version: 8, opset_import: ["": 13]>
            redness (float[{",".join(map(str, shape))}] x) => (float[N,1] y) <float[3,1] w = {{1, -1, 0}}> {{
                means = ReduceMean<axes={axes}, keepdims=0>(x)
                y = MatMul(means, w)
            }}"""
        )
        onnx.save(model, tmp_path / "m.onnx")
        return tmp_path / "m.onnx"

    return write


@pytest.mark.parametrize(("arch", "classes", "prefix"), [("test_resnet", 2, "module."), ("test_vit", 1, "")])
def test_weights_score_as_their_owner_would(saved, torch, cards, library, arch, classes, prefix):
    from torchvision import transforms

    model, path = saved(arch, classes, prefix)
    add_weights(path, arch, "mine", library, higher_means="bona-fide")
    config, item = model.pretrained_cfg, cards.items[0]
    steps = [
        transforms.Resize(config["input_size"][1:]),
        transforms.ToTensor(),
        transforms.Normalize(config["mean"], config["std"]),
    ]
    logits = model(transforms.Compose(steps)(Image.open(item.path))[None])[0].detach()
    own = logits.softmax(0)[1] if classes == 2 else logits.sigmoid()[0]
    detector = open_detector("mine", library)
    outcomes = detector.score([Probe(b"x"), probe_of(item)])
    assert outcomes[0].status == "unreadable"
    assert outcomes[1].score == pytest.approx(1 - float(own), abs=1e-5)
    assert detector.activation_map(probe_of(item)).shape == (64, 96)


def test_wrong_weights_are_refused(saved, torch, library, tmp_path):
    model, path = saved(classes=5)
    torch.save(model.state_dict(), tmp_path / "w.pt")
    for file, arch, message in [
        (tmp_path / "w.pt", "test_resnet", "cannot be read as safetensors"),
        (path, "test_vit", "not those of test_vit"),
        (path, "test_resnet", "5 outputs"),
    ]:
        with pytest.raises(InputError, match=message):
            add_weights(file, arch, "mine", library, higher_means="attack")
    assert library.names("detectors") == []


@pytest.mark.parametrize("arch", ["test_resnet", "test_efficientnet", "test_byobnet", "resnetv2_18"])
def test_folding_norms_changes_no_output(torch, arch):
    import timm

    from specimen.detectors.nets.norm_fusion import fold_norms

    def norms(model):
        return [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]

    torch.manual_seed(0)
    model = timm.create_model(arch).eval().requires_grad_(False)
    for norm in norms(model):
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            values.uniform_(0.5, 1.5)
    folded, images = copy.deepcopy(model), torch.randn(2, 3, 64, 64)
    fold_norms(folded, torch.zeros(1, 3, 64, 64))
    assert len(norms(folded)) < len(norms(model))
    assert torch.allclose(folded(images), model(images), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("shape", [("N", 3, 32, 48), (1, 32, 48, 3), (5, 3, 32, 48)])
def test_onnx(redness, cards, library, shape):
    add_onnx(redness(shape), "mine", library, higher_means="attack", threshold=0.55)
    detector, probes = open_detector("mine", library), [probe_of(item) for item in cards.items[:11]]
    attack = [item.label == "attack" for item in cards.items[:11]]
    assert [outcome.score >= detector.threshold for outcome in detector.score(probes)] == attack
    heat = detector.activation_map(probes[attack.index(True)])
    assert heat[4:28, 4:40].mean() > 0.5 > heat[36:, 56:].max()


def test_large_logits_keep_their_order(redness, cards, library):
    steps = {"size": (32, 32), "mean": (0, 0, 0), "std": (1e-4,) * 3}
    add_onnx(redness(("N", 3, "H", "W")), "mine", library, higher_means="attack", preprocessing=steps)
    attacks = [probe_of(item) for item in cards.items if item.label == "attack"]
    assert (
        len({outcome.score for outcome in open_detector("mine", library).score(attacks)}) > len(attacks) / 2
    )


@pytest.mark.parametrize(
    ("shape", "steps", "message"),
    [
        (("N", 3, "H", "W"), {}, "size"),
        (("N", 3, 32, 32), {"size": (64, 64)}, "takes 32×32 pixels"),
        (("N", 3, 32, 32), {"mean": (-0.5, 0, 0), "std": (1, 1, 1)}, "may be probabilities"),
    ],
)
def test_onnx_settings_that_cannot_be_right(redness, library, shape, steps, message):
    with pytest.raises(InputError, match=message):
        add_onnx(redness(shape), "mine", library, higher_means="attack", preprocessing=steps)


def test_a_file_that_is_not_onnx(redness, cards, library):
    with pytest.raises(InputError, match="not an ONNX model"):
        add_onnx(cards.items[0].path, "mine", library, higher_means="attack")


def test_the_command_line_adds_and_lists_a_model(redness, library, cli):
    model = redness(("N", 3, "H", "W"))
    adding = ("detector", "add", "mine", "--onnx", model, "--higher-means", "attack")
    assert "rate: not for a model" in str(cli(*adding, "--rate", 2, status=2))
    cli(*adding, "--size", "48x32", "--mean", "0.5", "--std", "0.1, 0.2, 0.3", "--output", "logits")
    steps = cli("detector", "list")["detectors"][0]["preprocessing"]
    assert (steps["size"], steps["mean"], steps["std"]) == ([48, 32], [0.5] * 3, [0.1, 0.2, 0.3])


def test_features_of_files_and_of_probes_agree(saved, cards):
    model, path = saved()
    of_files = embed((item.path for item in cards.items[:9]), "test_resnet", path)
    assert (of_files.shape, of_files.dtype) == ((9, model.num_features), np.float32)
    assert embed([probe_of(cards.items[8])], "test_resnet", path)[0] == pytest.approx(of_files[8], abs=1e-4)
    with pytest.raises(InputError, match="cannot be read"):
        embed([Probe(b"")], "test_resnet", path)
