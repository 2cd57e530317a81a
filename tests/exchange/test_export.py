"""An exported model gives the checkpoint's predictions, in onnxruntime and once imported again."""

import json

import numpy as np
import onnx
import pytest
from support.commands import fields, refusal, write_fruit
from support.graphs import runtime

import folthret
from folthret.data import read_table

NETS = {
    "default": {},
    "k": {"network": {"k": 3, "input_k": 2, "bias_drive": "k"}},
    "gain and offset": {
        "network": {"activation": "unipolar", "output": "unipolar", "gain": 2, "offset": 0.25}
    },
    "ReLU": {
        "network": {"hidden": [5, 4], "activation": ["relu", "linear"], "output": "linear", "k": 2},
        "learning": {"eta": 0.02},
    },
    "Folthret": {"hardware": {"architecture": "folthret"}},
}


@pytest.mark.parametrize("name", NETS)
@pytest.mark.parametrize("target", ["fruit", "price", ["price", "mass"]], ids=str)
def test_round_trip(here, name, target):
    data = write_fruit("fruit.csv")
    trained = folthret.train(data, target=target, settings=NETS[name], steps=300, output="a.ckpt")
    features, _ = trained.checkpoint.encoding.features(read_table(data))
    exact = folthret.predict("a.ckpt", data, backend="float").predictions

    def same(got):
        return list(got) == exact if target == "fruit" else np.allclose(got, exact, 1e-5, 0)

    fields("export", "a.ckpt", "-o", "a.onnx")
    model = onnx.load("a.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert same(runtime("a.onnx", features)[0].squeeze())
    assert "skin=rough" in json.loads(model.metadata_props[0].value)

    fields("import", "a.onnx", "-o", "b.ckpt")
    assert fields("predict", "b.ckpt", data) == fields("predict", "a.ckpt", data)
    assert folthret.Checkpoint.load("b.ckpt").dataset is None

    # The graph alone is enough, as after a tool that drops metadata.
    del model.metadata_props[:]
    onnx.save(model, "bare.onnx")
    bare = folthret.import_onnx("bare.onnx").checkpoint
    assert same(folthret.predict(bare, features, backend="float").predictions)


def test_whole_labels_are_integers_and_scores_sum_to_one():
    net = folthret.train("digits", steps=300).checkpoint
    labels, scores = runtime(folthret.export_onnx(net).content, net.dataset.test_x)
    assert labels.dtype == np.int64
    assert labels.tolist() == scores.argmax(axis=1).tolist()
    assert scores.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_an_edited_graph_counts_and_not_its_metadata(here):
    net = folthret.train("iris", steps=1000).checkpoint
    model = onnx.load_from_string(folthret.export_onnx(net).content)
    weights = model.graph.initializer[4]
    weights.raw_data = (-onnx.numpy_helper.to_array(weights)).tobytes()
    onnx.save(model, "edited.onnx")
    rows = net.dataset.test_x
    got = folthret.predict(folthret.import_onnx("edited.onnx").checkpoint, rows).predictions
    assert (
        got == runtime("edited.onnx", rows)[0].tolist() != folthret.predict(net, rows).predictions
    )


def test_an_export_takes_rows_again_by_name(here):
    data = write_fruit("fruit.csv")
    trained = folthret.train(data, target="fruit", steps=600)
    folthret.export_onnx(trained.checkpoint, "a.onnx")
    again = folthret.import_onnx("a.onnx", data=data, target="fruit").checkpoint
    assert folthret.train(again, steps=0).test_accuracy == trained.test_accuracy == 1


def test_columns_that_float32_would_blur_are_float64():
    seconds = 1.7e9 + np.arange(100.0)[:, None]
    net = folthret.train((seconds, np.sin(seconds / 30)), steps=500).checkpoint
    result = folthret.export_onnx(net)
    assert "float64" in result.notes[0]
    exact = folthret.predict(net, seconds, backend="float").predictions
    assert runtime(result.content, seconds)[0].ravel() == pytest.approx(exact, abs=1e-6)


def test_a_users_file_is_kept(here):
    folthret.train("xor", steps=1, output="a.ckpt")
    (here / "mine.onnx").write_text("mine")
    assert "--force" in refusal("export", "a.ckpt", "-o", "mine.onnx")
    assert "is an input" in refusal("export", "a.ckpt", "-o", "a.ckpt", "--force")
