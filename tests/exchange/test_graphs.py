"""Each form of graph gives onnxruntime's answers, and any other is refused by name."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from support.graphs import Graph, runtime

import folthret
from folthret.errors import FolthretError
from folthret.exchange import operators

ROWS = np.random.default_rng(1).normal(0, 1, (400, 6)).astype(np.float32)
G = Graph()


def gemm(trans, alpha, beta, bias=(6,)):
    graph = Graph()
    for _ in range(2):
        terms = [graph.draw(6, 6)] + ([] if bias is None else [graph.draw(*bias)])
        graph.then("Gemm", *terms, transB=trans, alpha=alpha, beta=beta).then("Tanh")
    return graph.dense()


def view_by_size():
    """x.view(x.size(0), -1), as PyTorch's older exporter writes it."""
    graph = Graph(("N", 2, 3)).then("Shape").then("Gather", 0).then("Unsqueeze", [0])
    return graph.then("Concat", [-1], axis=0).node("Reshape", "x", ...).dense().then("Relu").dense()


def keras():
    """A Normalization layer, Dense layers and batch normalisation, as tf2onnx writes them."""
    graph = Graph().then("Sub", G.draw(1, 6))
    centred = graph.last
    graph.node("Sqrt", 0.5 + G.draw(1, 6) ** 2).then("Max", 1e-7).node("Div", centred, ...)
    graph.then("MatMul", G.draw(6, 6)).then("Add", G.draw(6)).then("Relu")
    graph.then("Mul", G.draw(6)).then("Add", G.draw(6))
    return graph.then("MatMul", G.draw(6, 6)).node("Add", G.draw(6), ...)


def transposed_weights():
    graph = Graph().node("Constant", value=onnx.numpy_helper.from_array(G.draw(6, 6)))
    return graph.then("Transpose").node("MatMul", "x", ...).then("Sigmoid").dense()


FORMS = {
    **{
        f"Gemm transB={trans} alpha={alpha} beta={beta}": gemm(trans, alpha, beta)
        for trans in (0, 1)
        for alpha, beta in ((1.0, 1.0), (0.5, -2.0), (-1.5, 0.0))
    },
    "Gemm without bias": gemm(1, 1.0, 1.0, None),
    "Gemm with a row of biases": gemm(0, 1.0, 1.0, (1, 6)),
    "Gemm with one bias": gemm(0, 1.0, 3.0, (1,)),
    "MatMul alone": Graph().then("MatMul", G.draw(6, 6)).then("Relu").then("MatMul", G.draw(6, 6)),
    "Keras": keras(),
    "transposed weights": transposed_weights(),
    "Flatten": Graph(("N", 1, 2, 3)).then("Flatten").dense().then("Sigmoid").dense(),
    "Reshape": Graph(("N", 3, 2)).then("Reshape", [0, 6]).dense().then("Relu").dense(),
    "view by size": view_by_size(),
    "batch of one": Graph((1, 2, 3)).then("Reshape", [1, 6]).dense().then("Tanh").dense(),
    "no batch": Graph((6,)).then("MatMul", G.draw(6, 6)).then("Relu").then("MatMul", G.draw(6, 6)),
    "Cast and Identity": Graph(kind=TensorProto.DOUBLE)
    .then("Cast", to=TensorProto.FLOAT)
    .dense()
    .then("Identity")
    .then("Dropout")
    .then("Tanh")
    .dense(),
    "Scaler": Graph()
    .then("Scaler", domain="ai.onnx.ml", offset=G.draw(6).tolist(), scale=[2.0, 1, 3, -1, 0, 1])
    .dense()
    .then("Relu")
    .dense(),
    **{
        f"batch normalisation, opset {opset}": Graph(opset=opset)
        .batch_norm()
        .dense()
        .batch_norm()
        .then("Relu")
        .batch_norm()
        .dense()
        for opset in (9, 13, 15)
    },
    "channels": Graph(("N", 2, 3)).batch_norm(2).then("Flatten").dense().then("Tanh").dense(),
    "mixed": Graph().dense().then("Relu").dense().then("Tanh").dense().then("Sigmoid").dense(),
    "no hidden layer": Graph().dense().dense(),
    "sigmoid outputs": Graph().dense().then("Relu").dense().then("Sigmoid"),
    "scaled tanh outputs": Graph().dense().then("Tanh").then("Mul", G.draw(6)).then("Neg"),
    "ReLU outputs": Graph().dense().then("Tanh").dense().then("Relu"),
}


def predictions(net, rows, backend):
    return np.array(folthret.predict(net, rows, backend=backend).predictions)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("with_rows", [False, True])
def test_forms_agree_with_onnxruntime(tmp_path, form, with_rows):
    path = FORMS[form].save(tmp_path / "net.onnx")
    wanted = runtime(path, ROWS)[0]
    data = folthret.data.Table.from_arrays(ROWS[:200]) if with_rows else None
    folthret.import_onnx(path, data=data, output=tmp_path / "net.ckpt")
    np.testing.assert_allclose(predictions(tmp_path / "net.ckpt", ROWS, "float"), wanted, atol=1e-5)

    net = folthret.import_onnx(path, data=data, labels=range(6)).checkpoint
    assert np.mean(predictions(net, ROWS, "model").astype(int) == wanted.argmax(axis=1)) >= 0.99


def classifier():
    return Graph().dense().then("Relu").dense(6, 3)


@pytest.mark.parametrize(
    ("graph", "labels"),
    [
        (classifier().then("Softmax"), "012"),
        (classifier().then("LogSoftmax", axis=1), "012"),
        (classifier().then("ArgMax", axis=1), "012"),
        (classifier().then("Sigmoid").then("ArgMax", axis=-1), "012"),
        (Graph().dense(6, 2).then("Softmax"), "01"),
        (classifier().then("ArgMax", axis=1).node("Gather", [7, 5, 9], ...), "759"),
    ],
)
def test_heads_give_labels(tmp_path, graph, labels):
    path = graph.save(tmp_path / "net.onnx")
    result = folthret.import_onnx(path)
    assert result.checkpoint.encoding.labels == tuple(labels)
    wanted = runtime(path, ROWS)[0]
    wanted = wanted.ravel() if wanted.dtype.kind == "i" else wanted.argmax(axis=1)
    assert predictions(result.checkpoint, ROWS, "float").astype(int).tolist() == wanted.tolist()
    assert result.fidelity.float_error < 1e-5


@pytest.mark.parametrize("size", [0.05, 255, 4000])
def test_inputs_of_unknown_range_are_not_clipped(tmp_path, size):
    graph = Graph().then("MatMul", G.draw(6, 6) / size).then("Relu").dense().then("Softmax")
    path, rows = graph.save(tmp_path / "net.onnx"), np.tanh(ROWS) * size
    result = folthret.predict(folthret.import_onnx(path).checkpoint, rows)
    assert result.clipped_inputs == 0
    assert np.mean(np.array(result.predictions, int) == runtime(path, rows)[0].argmax(1)) >= 0.99


def test_inputs_beyond_any_guess_are_reported(tmp_path):
    net = folthret.import_onnx(classifier().save(tmp_path / "net.onnx")).checkpoint
    clipped = folthret.predict(net, [[1e5, 0, 0, 0, 0, 0]])
    assert "1 input value(s) lay beyond" in " ".join(clipped.notes)
    net = folthret.import_onnx(tmp_path / "net.onnx", labels="abc").checkpoint
    assert "inside the net were clipped" in folthret.predict(net, 4000 * np.tanh(ROWS)).notes[-1]


def test_an_input_of_bytes(tmp_path):
    graph = Graph(kind=TensorProto.UINT8).then("Cast", to=TensorProto.FLOAT).then("Div", 255.0)
    path = graph.dense().then("Relu").dense().save(tmp_path / "net.onnx")
    assert folthret.import_onnx(path).fidelity.float_error < 1e-5


def deep():
    graph = Graph()
    for _ in range(17):
        graph.dense().then("Tanh")
    return graph


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (Graph().dense().then("LeakyRelu").then("Erf"), "uses 'LeakyRelu', 'Erf'"),
        (Graph().dense().then("Relu", domain="com.example"), "uses 'com.example.Relu'"),
        (Graph().dense().then("Relu").then("Add", "x"), "Add node 't2' joins two branches"),
        (Graph().dense().then("Concat", "x", axis=1), "Concat node 't1' joins two branches"),
        (Graph().dense().then("Transpose"), "Transpose node 't1' works on the data"),
        (Graph().dense().then("Softmax").dense(), "Gemm node 't2' computes with probabilities"),
        (Graph().dense().then("Softmax", axis=0), "works along axis 0"),
        (Graph().dense().then("ArgMax"), "works along axis 0"),
        (Graph((6, 6)).then("Gemm", G.draw(6, 6), transA=1), "has transA set"),
        (Graph((6, 6)).node("MatMul", G.draw(6, 6), "x"), "takes the data as its input 2"),
        (Graph((6, 6)).then("Add", G.draw(6, 1)), "treats the samples of a batch differently"),
        (Graph(("N", 2, 6)).then("MatMul", G.draw(6, 6)), "not across one whole sample"),
        (Graph().node("Div", 1.0, "x"), "takes the data as its input 2"),
        (Graph().dense().then("Cast", to=TensorProto.INT32), "rounds values to int32"),
        (Graph().then("Gather", [0, 1], axis=1), "picks out some values"),
        (Graph().then("Dropout", 0.5, True), "in training mode"),
        (Graph(("N", "M")).then("Relu"), "width of its input is not fixed"),
        (Graph(("N", 10**9)).then("Relu"), "the limits are 16,384"),
        (Graph().dense().then("Mul", np.nan), "infinite or not a number"),
        (deep(), "limit of 16 layers"),
    ],
)
def test_other_graphs_are_refused(tmp_path, graph, message):
    with pytest.raises(FolthretError, match=message):
        folthret.import_onnx(graph.save(tmp_path / "net.onnx"))


def test_a_second_input_is_refused_by_name(tmp_path):
    model = Graph().then("Sub", "mean").dense().model()
    model.graph.input.append(onnx.helper.make_tensor_value_info("mean", TensorProto.FLOAT, [6]))
    onnx.save(model, tmp_path / "net.onnx")
    with pytest.raises(FolthretError, match=r"has 2 inputs \('x', 'mean'\)"):
        folthret.import_onnx(tmp_path / "net.onnx")


def test_an_output_from_a_hidden_layer_is_a_branch(tmp_path):
    with pytest.raises(FolthretError, match="branches into different outputs"):
        folthret.import_onnx(classifier().save(tmp_path / "net.onnx", "t1"))


@pytest.mark.parametrize("labels", [None, range(6)])
def test_a_misread_graph_is_never_written(tmp_path, monkeypatch, labels):
    monkeypatch.setitem(operators.OPERATORS, "Tanh", operators.Node.flow)
    path = FORMS["mixed"].save(tmp_path / "net.onnx")
    with pytest.raises(FolthretError, match="differs from ONNX's own evaluator"):
        folthret.import_onnx(path, labels=labels, output=tmp_path / "net.ckpt")
    assert not (tmp_path / "net.ckpt").exists()


def test_weights_are_read_from_the_models_folder_only(tmp_path):
    folder = tmp_path / "my modèle"
    folder.mkdir()
    path, weights = folder / "net.onnx", folder / "weights"
    model = classifier().model()
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    assert folthret.import_onnx(path).fidelity.float_error < 1e-5
    with pytest.raises(FolthretError, match="is an input of this command"):
        folthret.import_onnx(path, output=weights, force=True)

    weights.rename(tmp_path / "weights")
    with pytest.raises(FolthretError, match="'weights', which must be a file beside it"):
        folthret.import_onnx(path)
    weights.symlink_to(tmp_path / "weights")
    for location in ("weights", "../weights", str(tmp_path / "weights")):
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        with pytest.raises(FolthretError, match="outside its own folder"):
            folthret.import_onnx(path)


def test_a_damaged_file_is_refused_or_read_as_it_now_is(tmp_path):
    content = classifier().then("Softmax").model().SerializeToString()
    path, random, refused = tmp_path / "net.onnx", np.random.default_rng(0), 0
    damaged = [content[:size] for size in range(0, len(content), 40)] + [b"x,y\n1,2\n"]
    for place in random.integers(len(content), size=30):
        damaged.append(content[:place] + random.bytes(1) + content[place + 1 :])
    for each in damaged:
        path.write_bytes(each)
        try:
            assert folthret.import_onnx(path).fidelity.float_error < 1e-3
        except FolthretError:
            refused += 1
    assert 20 < refused < len(damaged)
