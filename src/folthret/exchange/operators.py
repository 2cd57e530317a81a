"""What each ONNX operator does to a dense net. A graph is read by running it on `Flow`s."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from onnx import TensorProto

from folthret.exchange.dense import Dense
from folthret.scaling.affine import Affine
from folthret.spec.fixed import Array
from folthret.spec.settings import MAX_CONNECTIONS, MAX_UNITS

FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE)
_LABEL_TYPES = (TensorProto.INT32, TensorProto.INT64, TensorProto.STRING, *FLOATS)
_BRANCHES = "joins two branches of the graph, and only a single chain of layers can be imported"


class UnfitError(Exception):
    """A node is no part of a dense net. The text completes a sentence that begins with the node."""


@dataclass(frozen=True, eq=False)
class Flow:
    """A tensor that depends on the input. In row-major order it holds `batch` whole samples.

    Attributes:
        net: What has been computed, up to any head.
        head: "" for the outputs of `net`; "scores" for their softmax or the pair (1 - p, p);
            "index" for the place of the largest; "label" for that place looked up in `labels`.
        values: The last tensor that held the outputs of `net`.
        scaler: What was done to the input before the first matrix.
        negated: For 1 - p, the net that gives p.
    """

    net: Dense
    shape: tuple[int, ...]
    batch: int
    head: str = ""
    labels: tuple[str, ...] | None = None
    values: str = ""
    scaler: Affine | None = None
    negated: Dense | None = None

    def computing(self, net: Dense) -> "Flow":
        """This flow, once more arithmetic has made it `net`."""
        if self.head:
            raise UnfitError("computes with probabilities or labels, which must end the net")
        scaler = net.tail if net.tail.is_diagonal and not net.stages else self.scaler
        return replace(self, net=net, scaler=scaler, negated=None)

    def each(self, constant: Array) -> Array:
        """A constant that is broadcast against this flow, as one value for each unit."""
        shape = np.broadcast_shapes(self.shape, np.shape(constant))
        if math.prod(shape) != math.prod(self.shape):
            raise UnfitError(f"spreads its input from shape {self.shape} to {shape}")
        rows = np.broadcast_to(constant, shape).reshape(self.batch, -1)
        if not np.array_equal(rows[1:], rows[:-1], equal_nan=True):
            raise UnfitError("treats the samples of a batch differently")
        return rows[0].astype(np.float64)

    def require_axis(self, axis: int) -> None:
        """Refuse an axis that does not run over exactly the values of one sample."""
        if self.shape[axis] * self.batch != math.prod(self.shape) or (
            self.shape[axis] > 1 and math.prod(self.shape[axis:]) != self.shape[axis]
        ):
            raise UnfitError(
                f"works along axis {axis} of shape {self.shape}, not across one whole sample"
            )


@dataclass(frozen=True)
class Node:
    """An operator with its attributes, and its inputs: flows, constants, or None if left out."""

    op: str
    inputs: list[Any]
    attributes: dict[str, Any]
    opset: int
    #: Runs this node on constants.
    run: Callable[[list[Any]], Array]

    def flow(self, place: int = 0) -> Flow:
        """The one input that depends on the data, which must be at this place."""
        places = [n for n, value in enumerate(self.inputs) if isinstance(value, Flow)]
        if len(places) > 1:
            raise UnfitError(_BRANCHES)
        if places != [place]:
            raise UnfitError(f"takes the data as its input {places[0] + 1}, not {place + 1}")
        return self.inputs[place]

    def get(self, attribute: str, default: Any = None) -> Any:
        return self.attributes.get(attribute, default)

    def optional(self, place: int) -> Any:
        return self.inputs[place] if place < len(self.inputs) else None


def _multiplied(flow: Flow, weights: Array) -> Flow:
    """flow @ weights."""
    flow.require_axis(-1)
    if weights.ndim not in (1, 2) or len(weights) != flow.shape[-1]:
        raise UnfitError(f"multiplies shape {flow.shape} by weights of shape {weights.shape}")
    matrix = weights.reshape(len(weights), -1).T.astype(np.float64)
    if len(matrix) > MAX_UNITS or len(matrix) * flow.net.tail.matrix.shape[-1] > MAX_CONNECTIONS:
        raise UnfitError(
            f"makes too large a layer; the limits are {MAX_UNITS:,} units and"
            f" {MAX_CONNECTIONS:,} weights"
        )
    product = flow.computing(flow.net.then(Affine(matrix, np.zeros(len(matrix)))))
    return replace(product, shape=flow.shape[:-1] + weights.shape[1:])


def _scaled(flow: Flow, factor: Any = 1.0, shift: Any = 0.0) -> Flow:
    scaled = flow.computing(flow.net.scaled(flow.each(factor), flow.each(shift)))
    return replace(scaled, shape=np.broadcast_shapes(flow.shape, np.shape(factor), np.shape(shift)))


def _gemm(node: Node) -> Flow:
    flow, weights, bias = node.flow(), node.inputs[1], node.optional(2)
    if node.get("transA"):
        raise UnfitError("has transA set, so it takes samples as columns; they must be rows")
    product = _multiplied(flow, weights.T if node.get("transB") else weights)
    shift = 0.0 if bias is None else node.get("beta", 1.0) * bias.astype(np.float64)
    return _scaled(product, node.get("alpha", 1.0), shift)


def _arithmetic(node: Node) -> Flow:
    place = 0 if isinstance(node.inputs[0], Flow) or node.op == "Div" else 1
    flow, constant = node.flow(place), node.inputs[1 - place]
    if constant.dtype.kind != "f":
        raise UnfitError("computes in whole numbers, not in floating point")
    constant = constant.astype(np.float64)
    if node.op in ("Mul", "Div"):
        return _scaled(flow, factor=constant if node.op == "Mul" else 1 / constant)
    if node.op == "Add" or place == 0:
        return _scaled(flow, shift=constant if node.op == "Add" else -constant)
    negated = flow.net if (constant == 1).all() else None
    return replace(_scaled(flow, -1.0, constant), negated=negated)


def _scaler(node: Node) -> Flow:
    scale = np.array(node.get("scale", 1.0))
    return _scaled(node.flow(), scale, -np.array(node.get("offset", 0.0)) * scale)


def _batch_normalization(node: Node) -> Flow:
    flow = node.flow()
    if node.get("training_mode"):
        raise UnfitError("is in training mode; export the model after model.eval()")
    by_channel = (-1,) + (1,) * (len(flow.shape) - 2)
    scale, bias, mean, variance = (
        each.astype(np.float64).reshape(by_channel) for each in node.inputs[1:]
    )
    factor = scale / np.sqrt(variance + node.get("epsilon", 1e-5))
    return _scaled(flow, factor, bias - mean * factor)


def _activation(node: Node) -> Flow:
    flow = node.flow()
    return flow.computing(flow.net.activated(node.op))


def _reshaped(node: Node) -> Flow:
    """The operator itself says which shape comes out. None of these moves a value."""
    flow = node.flow()
    return replace(flow, shape=node.run([np.zeros(flow.shape, np.float32), *node.inputs[1:]]).shape)


def _cast(node: Node) -> Flow:
    flow, target = node.flow(), node.get("to")
    if target not in (_LABEL_TYPES if flow.head in ("index", "label") else FLOATS):
        name = TensorProto.DataType.Name(target).lower()
        raise UnfitError(f"rounds values to {name}; export the model in float32 or float64")
    return flow


def _dropout(node: Node) -> Flow:
    if node.optional(2):
        raise UnfitError("is in training mode; export the model after model.eval()")
    return node.flow()


def _softmax(node: Node) -> Flow:
    flow = node.flow()
    flow.require_axis(node.get("axis", -1 if node.opset >= 13 else 1))
    if flow.head or flow.net.outputs < 2:
        raise UnfitError("must take two or more outputs of the last layer")
    return replace(flow, head="scores")


def _concat(node: Node) -> Flow:
    """Only as (1 - p, p), the probabilities of two classes."""
    first, last = node.inputs[0], node.inputs[-1]
    if len(node.inputs) == 1:
        return node.flow()
    if not all(isinstance(each, Flow) for each in node.inputs):
        raise UnfitError("adds constants to the data, which no dense layer does")
    paired = len(node.inputs) == 2 and first.negated is last.net
    if not (paired and last.net.ends_in_sigmoid and last.net.from_sigmoids().is_identity):
        raise UnfitError(_BRANCHES)
    if last.net.outputs > 1:
        raise UnfitError("pairs several outputs, and a classifier here gives one label a sample")
    pair = replace(last, head="scores", shape=node.run([np.zeros(last.shape)] * 2).shape)
    pair.require_axis(node.get("axis"))
    return pair


def _argmax(node: Node) -> Flow:
    flow, axis = node.flow(), node.get("axis", 0)
    flow.require_axis(axis)
    if flow.shape[axis] < 2:
        raise UnfitError("must choose among two or more outputs")
    return replace(_reshaped(node), head="index")


def _labelled(flow: Flow, labels: Any) -> Flow:
    names = tuple(each.decode() if isinstance(each, bytes) else str(each) for each in labels)
    if not len(set(names)) == len(names) == max(2, flow.net.outputs):
        raise UnfitError(f"has {len(set(names))} labels for {flow.net.outputs} output(s)")
    return replace(flow, labels=names)


def _look_up(node: Node) -> Flow:
    if not isinstance(node.inputs[1], Flow) or node.inputs[1].head != "index":
        raise UnfitError("picks out some values; it is supported only to look up a class's label")
    return replace(_labelled(node.flow(1), node.inputs[0].ravel().tolist()), head="label")


def _zip_map(node: Node) -> Flow:
    labels = node.get("classlabels_strings") or node.get("classlabels_int64s", ())
    return replace(_labelled(node.flow(), labels), head="scores")


OPERATORS: dict[str, Callable[[Node], Flow]] = {
    "Gemm": _gemm,
    "MatMul": lambda node: _multiplied(node.flow(), node.inputs[1]),
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _arithmetic),
    "Neg": lambda node: _scaled(node.flow(), -1.0),
    "Scaler": _scaler,
    "BatchNormalization": _batch_normalization,
    **dict.fromkeys(("Sigmoid", "Tanh", "Relu"), _activation),
    **dict.fromkeys(("Flatten", "Reshape", "Squeeze", "Unsqueeze"), _reshaped),
    "Identity": Node.flow,
    "Cast": _cast,
    "Dropout": _dropout,
    **dict.fromkeys(("Softmax", "LogSoftmax"), _softmax),
    "Concat": _concat,
    "ArgMax": _argmax,
    **dict.fromkeys(("ArrayFeatureExtractor", "Gather"), _look_up),
    "ZipMap": _zip_map,
}

#: Exporters also use these to prepare weights and shapes. They are worked out on constants.
ON_CONSTANTS = {
    *("Constant", "Shape", "Slice", "Transpose", "CastLike", "ReduceProd"),
    *("Sqrt", "Reciprocal", "Pow", "Max"),
    *OPERATORS,
}
