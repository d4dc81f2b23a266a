"""A vision transformer as an ONNX graph, in the fused operators that ONNX Runtime has for the CPU."""

from typing import Any

from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper

from patchwood.features.checkpoint import Weights

_RUNTIME = "com.microsoft"
_HEAD_WIDTH = 64
_RANKS = {"patches": 2, "places": 2, "state": 3}


def write_graph(weights: Weights, blocks: range) -> tuple[bytes, Weights]:
    """A part of the network. It gives the (1, 1 + n, width) `state` after these blocks, and that normalized as tokens.

    The first part takes (n, pixels) `patches` and their (n, width) `places`, and a later one a `state`.
    The weights that it uses come beside it, since putting them inside would copy them four times.
    """
    nodes: list[NodeProto] = []

    def apply(operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"{len(nodes)}:{i}" for i in range(outputs)]
        nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names if outputs > 1 else names[0]

    def linear(name: str, x: str) -> Any:
        matrix, step, bias = f"{name}.matrix", f"{name}.step", f"{name}.bias"
        if step in weights:
            return apply("DynamicQuantizeMatMul", x, matrix, step, "", bias, domain=_RUNTIME)
        return apply("Add", apply("MatMul", x, matrix), bias)

    def norm(name: str, x: str) -> Any:
        return apply("LayerNormalization", x, f"{name}.gain", f"{name}.bias", epsilon=1e-6)

    x, inputs = "state", ["state"]
    if not blocks.start:
        x = apply("Concat", "class_token", apply("Add", linear("embed", "patches"), "places"), axis=0)
        x, inputs = apply("Unsqueeze", x, apply("Constant", value_ints=[0])), ["patches", "places"]
    heads = weights["class_token"].shape[1] // _HEAD_WIDTH
    for block in blocks:
        joined = linear(f"{block}.query", norm(f"{block}.attention_norm", x))
        query, key, value = apply("Split", joined, outputs=3, num_outputs=3, axis=-1)
        attended = apply("MultiHeadAttention", query, key, value, num_heads=heads, domain=_RUNTIME)
        x = apply("Add", x, linear(f"{block}.gather", attended))
        hidden = apply("Gelu", linear(f"{block}.expand", norm(f"{block}.perceptron_norm", x)))
        x = apply("Add", x, linear(f"{block}.contract", hidden))
    outputs = x, norm("norm", x)

    used = {name: weights[name] for node in nodes for name in node.input if name in weights}
    graph = helper.make_graph(
        nodes,
        "dinov2",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * _RANKS[name]) for name in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [_placeholder(name, array) for name, array in used.items()],
    )
    operators = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(graph, opset_imports=operators, ir_version=10).SerializeToString()), used


def _placeholder(name: str, array: NDArray[Any]) -> TensorProto:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="memory")
    return tensor
