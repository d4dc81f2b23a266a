"""A vision transformer as an ONNX graph, in the fused operators that ONNX Runtime has for the CPU."""

import itertools
from typing import Any

from onnx import NodeProto, TensorProto, helper, numpy_helper

from patchwood.features.checkpoint import Weights

_RUNTIME = "com.microsoft"
_HEAD_WIDTH = 64


def write_graph(weights: Weights) -> bytes:
    """It maps (n, pixels) `patches` and their (n, width) `places` to (1, 1 + n, width) tokens."""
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

    x = apply("Concat", "class_token", apply("Add", linear("embed", "patches"), "places"), axis=0)
    x = apply("Unsqueeze", x, apply("Constant", value_ints=[0]))
    heads = weights["class_token"].shape[1] // _HEAD_WIDTH
    for block in itertools.takewhile(lambda i: f"{i}.query.matrix" in weights, itertools.count()):
        joined = linear(f"{block}.query", norm(f"{block}.attention_norm", x))
        query, key, value = apply("Split", joined, outputs=3, num_outputs=3, axis=-1)
        attended = apply("MultiHeadAttention", query, key, value, num_heads=heads, domain=_RUNTIME)
        x = apply("Add", x, linear(f"{block}.gather", attended))
        hidden = apply("Gelu", linear(f"{block}.expand", norm(f"{block}.perceptron_norm", x)))
        x = apply("Add", x, linear(f"{block}.contract", hidden))
    tokens = norm("norm", x)

    graph = helper.make_graph(
        nodes,
        "dinov2",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", None]) for name in ("patches", "places")],
        [helper.make_tensor_value_info(tokens, TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in weights.items() if name != "positions"],
    )
    operators = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(graph, opset_imports=operators, ir_version=10).SerializeToString())
