"""The patch detector's network, and its form as an ONNX file."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from specimen.core.errors import InputError

# Channels, kernel and stride. Each cell sees 110 pixels each way: a few letters, and the lines around them.
_LAYERS = ((32, 6, 4), (64, 3, 2), (64, 3, 1), (96, 3, 2), (96, 3, 1), (96, 3, 1))
_CHANNELS = 6
_NORM = ("weight", "bias", "running_mean", "running_var")


def patch_network() -> Any:
    """From images of any size to two maps of log odds."""
    layers, before = [], _CHANNELS
    for channels, kernel, stride in _LAYERS:
        convolution = nn.Conv2d(before, channels, kernel, stride, (kernel - stride + 1) // 2, bias=False)
        layers += [convolution, nn.BatchNorm2d(channels, momentum=0.05), nn.ReLU(inplace=True)]
        before = channels
    return nn.Sequential(*layers, nn.Conv2d(before, 2, 1))


def write_onnx(network: Any, path: Path) -> None:
    """Layer by layer, and not by torch's exporter: the weights keep their names, so `read_onnx` can work."""
    nodes, state = [], network.state_dict()
    for number, layer in enumerate(network):
        if isinstance(layer, nn.Conv2d):
            kind, own = "Conv", [name for name, _ in layer.named_parameters()]
            shape = {"kernel_shape": layer.kernel_size, "strides": layer.stride, "pads": layer.padding * 2}
        else:
            kind, own = (
                ("BatchNormalization", [*_NORM]) if isinstance(layer, nn.BatchNorm2d) else ("Relu", [])
            )
            shape = {}
        inputs = [f"x{number}", *(f"{number}.{name}" for name in own)]
        nodes.append(helper.make_node(kind, inputs, [f"x{number + 1}"], **shape))
    graph = helper.make_graph(
        nodes,
        "patches",
        [helper.make_tensor_value_info("x0", onnx.TensorProto.FLOAT, [1, _CHANNELS, "height", "width"])],
        [helper.make_tensor_value_info(f"x{len(nodes)}", onnx.TensorProto.FLOAT, [1, 2, "rows", "columns"])],
        [numpy_helper.from_array(state[key].cpu().numpy(), key) for node in nodes for key in node.input[1:]],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    path.write_bytes(model.SerializeToString())


def read_onnx(network: Any, path: Path) -> None:
    try:
        weights = onnx.load(path, "protobuf", load_external_data=False).graph.initializer
        network.load_state_dict(
            {
                one.name: torch.frombuffer(bytearray(one.raw_data), dtype=torch.float32).view(*one.dims)
                for one in weights
            }
        )
    except Exception as error:  # protobuf's errors and torch's share no base class
        raise InputError(
            f"{path.name} is not the model.onnx of a patch detector; for a timm model's weights, name it "
            "with --arch, such as resnet18"
        ) from error
