"""ONNX graphs as exporters write them, and onnxruntime to hold imports against."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


class Graph:
    """A chain of nodes. An array among a node's inputs is a weight, and `...` the last result."""

    def __init__(self, shape=("N", 6), opset=17, kind=TensorProto.FLOAT, seed=0):
        self.shape, self.opset, self.kind = shape, opset, kind
        self.nodes, self.weights, self.last = [], [], "x"
        self.random = np.random.default_rng(seed)

    def draw(self, *shape):
        return self.random.normal(0, 0.7, shape).astype(np.float32)

    def name(self, value):
        if value is ... or isinstance(value, str):
            return self.last if value is ... else value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def node(self, op, *inputs, **attributes):
        names, self.last = [self.name(each) for each in inputs], f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [self.last], **attributes))
        return self

    def then(self, op, *weights, **attributes):
        return self.node(op, ..., *weights, **attributes)

    def dense(self, inputs=6, units=6):
        return self.then("Gemm", self.draw(units, inputs), self.draw(units), transB=1)

    def batch_norm(self, units=6):
        terms = [self.draw(units) for _ in range(3)]
        return self.then("BatchNormalization", *terms, 0.5 + self.draw(units) ** 2, momentum=0.9)

    def model(self, *more_outputs):
        outputs = [helper.make_empty_tensor_value_info(name) for name in (self.last, *more_outputs)]
        source = helper.make_tensor_value_info("x", self.kind, self.shape)
        graph = helper.make_graph(self.nodes, "net", [source], outputs, self.weights)
        domains = {node.domain: 1 for node in self.nodes} | {"": self.opset}
        opsets = [helper.make_opsetid(*each) for each in domains.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def save(self, path, *more_outputs):
        onnx.save(self.model(*more_outputs), path)
        return path


def runtime(model, rows):
    """The outputs of a file or its bytes in onnxruntime."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(
        model if isinstance(model, bytes) else str(model), options
    )
    source = session.get_inputs()[0]
    rows = np.asarray(rows, np.float64 if "double" in source.type else np.float32)
    if isinstance(source.shape[0], int):
        runs = [session.run(None, {source.name: row.reshape(source.shape)}) for row in rows]
        return [np.vstack(each) for each in zip(*runs, strict=True)]
    return session.run(None, {source.name: rows.reshape(-1, *source.shape[1:])})
