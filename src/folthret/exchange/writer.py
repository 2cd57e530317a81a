"""A checkpoint as an ONNX model, from unscaled features to labels or the user's units."""

import base64
import json
import re
import zlib
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from folthret.checkpoint import Checkpoint, Progress
from folthret.data import Encoding
from folthret.exchange.dense import Dense
from folthret.scaling.affine import Affine
from folthret.spec import State
from folthret.spec.fixed import Array

#: Old enough for any runtime in use, and the first in which Softmax has today's meaning.
OPSET, IR_VERSION = 13, 7
INPUT = "features"
#: The metadata entry that holds the net's own words and settings.
CHECKPOINT_KEY = "folthret.checkpoint"


class _Chain:
    """Nodes, each of which takes the result of the last."""

    def __init__(self, dtype: type) -> None:
        self.dtype, self.last = dtype, INPUT
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: Any, dtype: type | None = None) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(values, dtype or self.dtype), name))
        return name

    def add(self, op: str, *constants: Any, **attributes: Any) -> str:
        return self.join(op, [self.last, *map(self.constant, constants)], **attributes)

    def join(self, op: str, inputs: list[str], output: str = "", **attributes: Any) -> str:
        self.last = output or f"{op.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [self.last], self.last, **attributes))
        return self.last

    def affine(self, step: Affine) -> None:
        if not step.is_diagonal:
            self.add("Gemm", step.matrix, step.shift, transB=1)
        elif not step.is_identity:
            self.add("Mul", step.matrix)
            self.add("Add", step.shift)


def needs_doubles(encoding: Encoding) -> bool:
    """Whether float32 would blur an input or a prediction, as it does times since 1970."""
    ends = [(encoding.offset, encoding.gain)]
    if encoding.target_offset is not None and encoding.target_gain is not None:
        ends.append((encoding.target_offset, encoding.target_gain))
    return any(
        (np.abs(offset * gain) > 2**13).any() or (np.abs(np.frexp(gain)[1]) > 100).any()
        for offset, gain in ends
    )


def to_onnx(checkpoint: Checkpoint) -> onnx.ModelProto:
    """The net with its real weights. A classifier gives `label` and `scores`, as skl2onnx does."""
    encoding = checkpoint.encoding
    chain = _Chain(np.float64 if needs_doubles(encoding) else np.float32)
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(chain.dtype))
    # The offset comes off first, so that no precision is lost, and what rounding left of it next.
    offset: Array = encoding.offset.astype(chain.dtype)
    chain.add("Sub", offset)
    chain.add("Mul", encoding.gain)
    rest = Affine.identity(len(offset)).scaled(1, (offset - encoding.offset) * encoding.gain)
    net = Dense.of(checkpoint, rest)
    if encoding.labels is not None and net.ends_in_sigmoid:
        # A sigmoid rounds to 1 for several classes long before their sums tie.
        net = net.logits()
    for stage in net.stages:
        chain.affine(stage.sums)
        chain.add(stage.activation)
    chain.affine(net.tail)
    outputs: list[tuple[str, int, list[str | int]]]
    if encoding.labels is None:
        chain.add("Identity", output="prediction")
        outputs = [("prediction", kind, ["rows", net.outputs])]
    else:
        label_kind = _classify(chain, encoding.labels, net.outputs)
        outputs = [
            ("label", label_kind, ["rows"]),
            ("scores", kind, ["rows", len(encoding.labels)]),
        ]
    graph = helper.make_graph(
        chain.nodes,
        str(checkpoint.spec),
        [helper.make_tensor_value_info(INPUT, kind, ["rows", len(offset)])],
        [helper.make_tensor_value_info(*each) for each in outputs],
        chain.constants,
    )
    model = helper.make_model(
        graph,
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="folthret",
        producer_version=version("folthret"),
    )
    helper.set_model_props(model, _metadata(checkpoint))
    return model


def _classify(chain: _Chain, labels: tuple[str, ...], outputs: int) -> int:
    """Add the head, and return the type of the labels."""
    if outputs == 1:
        second = chain.add("Sigmoid")
        first = chain.join("Sub", [chain.constant(1), second])
        chain.join("Concat", [first, second], "scores", axis=1)
    else:
        chain.add("Softmax", output="scores")
    index = chain.add("ArgMax", axis=1, keepdims=0)
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
    table = chain.constant(
        list(map(int, labels)) if whole else labels, np.int64 if whole else object
    )
    chain.join("Gather", [table, index], "label")
    return onnx.TensorProto.INT64 if whole else onnx.TensorProto.STRING


def _metadata(checkpoint: Checkpoint) -> dict[str, str]:
    encoding = checkpoint.encoding
    # No rows: a model that is handed on must not carry its training data.
    state = State.at_rest(list(checkpoint.state.weights))
    bare = replace(checkpoint, state=state, dataset=None, progress=Progress())
    names = {"features": encoding.input_names, "targets": encoding.target_names}
    names |= {"labels": encoding.labels} if encoding.labels else {}
    return {key: json.dumps(value) for key, value in names.items()} | {
        CHECKPOINT_KEY: base64.b64encode(zlib.compress(bare.to_bytes(), 1)).decode()
    }
