"""The operations as ONNX graphs, run by ONNX Runtime."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

Model = Callable[..., Any]


def _session(graph: str, constants: dict[str, NDArray[Any]], threads: int) -> Model:
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 19]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in constants.items())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Or its idle threads would take a core from the next contender.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda **inputs: session.run(None, inputs)[0]


_NORMALIZE = """
    planes = Transpose<perm = [2, 0, 1]>(pixels)
    floats = Cast<to = 1>(planes)
    scaled = Mul(floats, scale)
    y = Add(scaled, shift)
"""


def _affine(mean: NDArray[Any], std: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {"scale": (1 / (255 * std))[:, None, None], "shift": (-mean / std)[:, None, None]}


def normalize(mean: NDArray[Any], std: NDArray[Any], threads: int) -> Model:
    graph = f"normalize (uint8[H, W, 3] pixels) => (float[3, H, W] y) {{ {_NORMALIZE} }}"
    return _session(graph, _affine(mean, std), threads)


def resize_and_normalize(mean: NDArray[Any], std: NDArray[Any], threads: int) -> Model:
    """Resizes `image` to `sizes`, and slices that from `starts` to `ends` by `steps`."""
    graph = f"""
        recipe (uint8[1, H, W, 3] image, int64[4] sizes, int64[2] starts, int64[2] ends,
                int64[2] steps) => (float[3, h, w] y) {{
            resized = Resize<mode = "linear", antialias = 1>(image, , , sizes)
            single = Squeeze(resized, batch_axis)
            pixels = Slice(single, starts, ends, plane_axes, steps)
            {_NORMALIZE}
        }}"""
    axes = {"batch_axis": np.array([0]), "plane_axes": np.array([0, 1])}
    return _session(graph, _affine(mean, std) | axes, threads)


def group_norm(
    shape: tuple[int, ...],
    groups: int,
    weight: NDArray[Any],
    bias: NDArray[Any],
    silu: bool,
    threads: int,
) -> Model:
    """In the form that PyTorch exports, for float32 NCHW."""
    activation = "gate = Sigmoid(affine) y = Mul(affine, gate)" if silu else "y = Identity(affine)"
    graph = f"""
        group_norm (float{list(shape)} x) => (float{list(shape)} y) {{
            grouped = Reshape(x, grouped_shape)
            normalized = InstanceNormalization<epsilon = 0.00001>(grouped, ones, zeros)
            restored = Reshape(normalized, shape)
            scaled = Mul(restored, weight)
            affine = Add(scaled, bias)
            {activation}
        }}"""
    constants = {
        "grouped_shape": np.array([0, groups, -1]),
        "shape": np.array(shape),
        "ones": np.ones(groups, np.float32),
        "zeros": np.zeros(groups, np.float32),
        "weight": weight[:, None, None],
        "bias": bias[:, None, None],
    }
    return _session(graph, constants, threads)
