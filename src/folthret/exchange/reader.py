"""Reading an ONNX file as a dense net, and running the file itself to compare with."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.ops.op_batch_normalization import BatchNormalization_14

from folthret.data.column import quoted
from folthret.errors import FolthretError
from folthret.exchange.dense import Dense
from folthret.exchange.operators import FLOATS, ON_CONSTANTS, OPERATORS, Flow, Node, UnfitError
from folthret.files import explained
from folthret.scaling.affine import Affine
from folthret.spec.fixed import Array
from folthret.spec.settings import MAX_CONNECTIONS, MAX_LAYERS, MAX_UNITS

MAX_BYTES = 1 << 29
#: Stands for a batch of any size while shapes are followed.
_SOME_ROWS = 13
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_WHOLE = tuple(getattr(onnx.TensorProto, name) for name in ("UINT8", "INT16", "INT32", "INT64"))


@dataclass(frozen=True, eq=False)
class Original:
    """A model as its file has it, and the dense net that it was read as."""

    path: Path
    #: The files beside it that hold weights.
    parts: tuple[Path, ...]
    model: onnx.ModelProto
    #: The flow of the graph's outputs, and the output that holds a class, if any does.
    result: Flow
    choice: tuple[str, Flow] | None

    @property
    def net(self) -> Dense:
        return self.result.net

    @property
    def metadata(self) -> dict[str, str]:
        return {each.key: each.value for each in self.model.metadata_props}

    def rounded(self, rows: Array) -> Array:
        """The rows as the type of the model's input holds them."""
        kind = _input(self.model).type.tensor_type.elem_type
        dtype = helper.tensor_dtype_to_np_dtype(kind)
        if kind in _WHOLE:
            rows = np.clip(
                np.rint(rows.astype(np.float64)), np.iinfo(dtype).min, np.iinfo(dtype).max
            )
        return rows.astype(dtype)

    def run(self, rows: Array) -> tuple[Array, Array | None]:
        """By ONNX's reference evaluator: the outputs before any head, and the chosen classes."""
        source, flow = _input(self.model), self.result
        names = [flow.values, *(self.choice or ())[:1]]
        shape, batch = _input_shape(source)
        if not _dimensions(source)[0]:
            shape, batch = (len(rows), *shape[1:]), len(rows)
        padded = np.resize(self.rounded(rows), (math.ceil(len(rows) / batch), *shape))
        with _as_damage(self.path), np.errstate(all="ignore"):
            evaluator = _evaluator(self.model, names)
            runs = [evaluator.run(names, {source.name: each}) for each in padded]
            values, *chosen = (
                np.reshape(each, (len(padded) * batch, -1))[: len(rows)]
                for each in zip(*runs, strict=True)
            )
            if self.choice and self.choice[1].head == "label":
                places = {label: n for n, label in enumerate(self.choice[1].labels or ())}
                chosen = [np.array([places.get(str(each), -1) for each in chosen[0].flat])]
        return values.astype(np.float64), chosen[0].ravel() if chosen else None


def read_onnx(path: Path) -> Original:
    """Read a file, refusing all that is not a chain of dense layers."""
    model, parts = _load(path)
    with _as_damage(path), np.errstate(all="ignore"):
        tensors = _follow(model)
        outputs = [(each.name, tensors[each.name]) for each in model.graph.output]
        flows = [(name, flow) for name, flow in outputs if isinstance(flow, Flow)]
        result = _result([flow for _, flow in flows])
    choices = (each for each in flows if each[1].head in ("index", "label"))
    return Original(path, parts, model, result, next(choices, None))


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except UnfitError as error:
        raise FolthretError(f"cannot import {path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # Protobuf, ONNX and NumPy raise a dozen kinds on a damaged model.
        detail = " ".join(str(error).split())[:300] or type(error).__name__
        raise FolthretError(
            f"{path} is not a valid ONNX model ({detail}); export it again"
        ) from error


def _load(path: Path) -> tuple[onnx.ModelProto, tuple[Path, ...]]:
    with explained("read", path):
        if path.stat().st_size > MAX_BYTES:
            raise FolthretError(f"{path} holds more than {MAX_BYTES >> 20} MiB, the limit")
        data = path.read_bytes()
    with _as_damage(path):
        model = onnx.load_from_string(data)
        _check_operators(model)
        parts = tuple(set(_load_external_data(model, path.parent)))
        for output in model.graph.output:
            # The checker wants a shape for each output. Runtimes need none, and nor does this.
            output.type.CopyFrom(helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, []))
        onnx.checker.check_model(model)
    return model, parts


def _check_operators(model: onnx.ModelProto) -> None:
    names = (
        node.op_type if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}"
        for node in _needed(model, [each.name for each in model.graph.output])
    )
    if foreign := [name for name in dict.fromkeys(names) if name not in ON_CONSTANTS]:
        raise UnfitError(
            f"it uses {', '.join(map(quoted, foreign[:8]))}, and only dense layers with Sigmoid,"
            " Tanh or Relu can be imported"
        )


def _load_external_data(model: onnx.ModelProto, folder: Path) -> Iterator[Path]:
    """Load weights that are kept in other files, and yield those. None may lie elsewhere."""
    attributes = (each.t for node in model.graph.node for each in node.attribute)
    for tensor in (*model.graph.initializer, *attributes):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            continue
        name = {each.key: each.value for each in tensor.external_data}["location"]
        file = (folder / name).resolve()
        if not file.is_relative_to(folder.resolve()):
            raise UnfitError(f"it keeps weights in {quoted(name)}, outside its own folder")
        if not file.is_file() or file.stat().st_size > MAX_BYTES:
            raise UnfitError(
                f"it keeps weights in {quoted(name)}, which must be a file beside it, of at most"
                f" {MAX_BYTES >> 20} MiB"
            )
        onnx.external_data_helper.load_external_data_for_tensor(tensor, str(folder))
        tensor.data_location = onnx.TensorProto.DEFAULT
        del tensor.external_data[:]
        yield file


def _needed(model: onnx.ModelProto, outputs: list[str]) -> list[onnx.NodeProto]:
    """The nodes on which these tensors depend, in order."""
    wanted, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if wanted.intersection(node.output):
            wanted.update(filter(None, node.input))
            nodes.append(node)
    return nodes[::-1]


def _input(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    # Older exporters list the weights as inputs too.
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    if len(inputs) != 1:
        names = ", ".join(quoted(each.name) for each in inputs[:4])
        raise UnfitError(
            f"it has {len(inputs)} inputs ({names}); export it with one matrix of features, and"
            " with any constants stored in the file"
        )
    return inputs[0]


def _dimensions(source: onnx.ValueInfoProto) -> list[int]:
    """The declared sizes, with 0 for any that is left open."""
    return [max(0, each.dim_value) for each in source.type.tensor_type.shape.dim]


def _input_shape(source: onnx.ValueInfoProto) -> tuple[tuple[int, ...], int]:
    """A shape that the input takes, and the number of samples in it."""
    sizes, kind = _dimensions(source), source.type.tensor_type.elem_type
    if kind not in FLOATS + _WHOLE:
        name = onnx.TensorProto.DataType.Name(kind).lower()
        raise UnfitError(f"its input has the type {name}; export it in float32 or float64")
    if not sizes or not all(sizes[1:]):
        raise UnfitError("the width of its input is not fixed; only the batch size may be open")
    shape = (sizes[0] or _SOME_ROWS, *sizes[1:])
    batch = 1 if sizes == [shape[0]] else shape[0]
    if math.prod(shape) > min(MAX_UNITS * batch, MAX_CONNECTIONS):
        raise UnfitError(
            f"its input has the shape {shape}; the limits are {MAX_UNITS:,} values in a sample and"
            f" {MAX_CONNECTIONS:,} in a batch"
        )
    return shape, batch


def _opsets(model: onnx.ModelProto) -> dict[str, int]:
    return {each.domain: each.version for each in model.opset_import}


def _follow(model: onnx.ModelProto) -> dict[str, Any]:
    """Every tensor of the graph, as a constant or a flow."""
    tensors: dict[str, Any] = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
    source, opsets = _input(model), _opsets(model)
    shape, batch = _input_shape(source)
    nothing = Dense((), Affine.identity(math.prod(shape) // batch))
    tensors[source.name] = Flow(nothing, shape, batch, values=source.name)
    for proto in _needed(model, [each.name for each in model.graph.output]):
        node = Node(
            proto.op_type,
            [tensors[name] if name else None for name in proto.input],
            {each.name: helper.get_attribute_value(each) for each in proto.attribute},
            opsets[proto.domain],
            partial(_run_node, proto, opsets),
        )
        try:
            tensors[proto.output[0]] = _applied(node, proto.output[0])
        except UnfitError as error:
            name = quoted(proto.name or proto.output[0])
            raise UnfitError(f"its {node.op} node {name} {error}") from None
    return tensors


def _applied(node: Node, output: str) -> Any:
    if node.op == "Shape" and isinstance(node.inputs[0], Flow):
        return node.run([np.zeros(node.inputs[0].shape, np.float32)])
    if not any(isinstance(each, Flow) for each in node.inputs):
        return node.run(node.inputs)
    if node.op not in OPERATORS:
        raise UnfitError("works on the data, and is supported only on weights and shapes")
    flow = OPERATORS[node.op](node)
    if len(flow.net.stages) > MAX_LAYERS:
        raise UnfitError(f"goes past the limit of {MAX_LAYERS} layers")
    return flow if flow.head else replace(flow, values=output)


def _run_node(proto: onnx.NodeProto, opsets: dict[str, int], inputs: list[Any]) -> Array:
    names = [f"input{n}" if name else "" for n, name in enumerate(proto.input)]
    node = helper.make_node(proto.op_type, names, ["output"], domain=proto.domain)
    node.attribute.extend(proto.attribute)
    graph = helper.make_graph([node], "node", [], [helper.make_empty_tensor_value_info("output")])
    feeds = {name: value for name, value in zip(names, inputs, strict=True) if name}
    return np.asarray(*ReferenceEvaluator(graph, opsets).run(None, feeds))


def _result(flows: list[Flow]) -> Flow:
    """The one net that all outputs of the graph come from, with all that they say of its head."""
    if not flows:
        raise UnfitError("none of its outputs depends on its input")
    if any(flow.net is not flows[0].net for flow in flows):
        raise UnfitError("its graph branches into different outputs; export it with just one")
    net = flows[0].net
    maps = (net.tail, *(stage.sums for stage in net.stages))
    if not all(np.isfinite(each.matrix).all() and np.isfinite(each.shift).all() for each in maps):
        raise UnfitError("some of its weights are infinite or not a number")
    # Where both are given, the table that the label comes from counts.
    labelled = sorted((f for f in flows if f.labels), key=lambda flow: flow.head != "label")
    head = max(flow.head for flow in flows)
    return replace(flows[0], head=head, labels=labelled[0].labels if labelled else None)


def _evaluator(model: onnx.ModelProto, outputs: list[str]) -> ReferenceEvaluator:
    """Of only the nodes that lead to these tensors, as the evaluator has no ZipMap."""
    nodes = _needed(model, outputs)
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    graph = helper.make_graph(nodes, "part", [_input(model)], results, model.graph.initializer)
    return ReferenceEvaluator(graph, _opsets(model), new_ops=[BatchNormalization])


class BatchNormalization(BatchNormalization_14):
    """For opsets 9 to 13, the evaluator's own mixes in the batch's statistics, as in training."""

    def _run(self, *inputs: Any, **attributes: Any) -> Any:
        return super()._run(*inputs, **attributes | {"training_mode": 0})
