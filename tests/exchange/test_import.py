"""Real scikit-learn models, sample rows, and adaptation after an import."""

import numpy as np
import pytest
from skl2onnx import to_onnx
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from support.commands import command, fields, refusal
from support.graphs import Graph, runtime

import folthret
from folthret.data import BUNDLED, Table, write_csv
from folthret.errors import FolthretError

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

IRIS, DIGITS = load_iris(return_X_y=True), load_digits(return_X_y=True)
CANCER, DIABETES = load_breast_cancer(return_X_y=True), load_diabetes(return_X_y=True)
SPECIES = np.array(["setosa", "versicolor", "virginica"])
IRIS_FILE = BUNDLED["iris"].path


def mlp(kind=MLPClassifier, activation="relu", hidden=(12,), rounds=40):
    options = {"max_iter": rounds, "learning_rate_init": 0.03, "random_state": 0}
    return kind(hidden_layer_sizes=hidden, activation=activation, **options)


def saved(folder, data, *steps, dtype=np.float32, **options):
    x, y = data
    model = to_onnx(make_pipeline(*steps).fit(x, y), x[:1].astype(dtype), options=options or None)
    (folder / "net.onnx").write_bytes(model.SerializeToString())
    return folder / "net.onnx"


CLASSIFIERS = {
    "strings": ((IRIS[0], SPECIES[IRIS[1]]), [StandardScaler(), mlp(activation="tanh")], {}),
    "two classes": (CANCER, [RobustScaler(), mlp(hidden=(12, 12))], {}),
    "no scaler": (DIGITS, [mlp(activation="logistic", rounds=10)], {}),
    "constant columns": (DIGITS, [StandardScaler(), mlp(rounds=10)], {"zipmap": False}),
    "PCA": ((IRIS[0], 10 - 3 * IRIS[1]), [MinMaxScaler(), PCA(3), mlp(activation="identity")], {}),
    "float64": (IRIS, [StandardScaler(), mlp()], {"dtype": np.float64, "zipmap": False}),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_agree_with_onnxruntime(tmp_path, name):
    (x, y), steps, options = CLASSIFIERS[name]
    path = saved(tmp_path, (x, y), *steps, **options)
    labels, scores = runtime(path, x)
    scores = [list(each.values()) for each in scores] if isinstance(scores, list) else scores
    for data in (None, (x[::2], y[::2])):
        net = folthret.import_onnx(path, data=data).checkpoint
        wanted = labels.astype(str)
        assert folthret.predict(net, x, backend="float").predictions == wanted.tolist()
        assert np.mean(folthret.predict(net, x).predictions == wanted) >= 0.99
        again = runtime(folthret.export_onnx(net).content, x)[1]
        np.testing.assert_allclose(again, scores, atol=1e-5)


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
@pytest.mark.parametrize("targets", [1, 2])
def test_regressors_agree_with_onnxruntime(tmp_path, activation, targets):
    x, y = DIABETES
    y = y / 20 if targets == 1 else np.column_stack([y / 20, 50 * x[:, 2] - 3])
    path = saved(tmp_path, (x, y), StandardScaler(), mlp(MLPRegressor, activation))
    wanted = runtime(path, x)[0].reshape(y.shape)
    for data in (None, (x, y)):
        net = folthret.import_onnx(path, data=data).checkpoint
        exact = folthret.predict(net, x, backend="float").predictions
        np.testing.assert_allclose(exact, wanted, atol=1e-5 * np.abs(wanted).max())
        error = np.array(folthret.predict(net, x).predictions) - wanted
        assert (np.sqrt(np.mean(error**2, axis=0)) < 0.01 * wanted.std(axis=0)).all()


def test_other_estimators_are_refused_by_name(tmp_path):
    with pytest.raises(FolthretError, match="uses 'LinearClassifier'"):
        folthret.import_onnx(saved(tmp_path, IRIS, StandardScaler(), LogisticRegression()))


def test_the_command_reports_and_keeps_the_rows(here):
    path = saved(here, IRIS, StandardScaler(), mlp())
    words = ["import", path, "--data", IRIS_FILE, "--target", "species", "-o", "my net.ckpt"]
    report = fields(*words)
    assert (report["net"], report["labels"]) == ("4-12-3", SPECIES.tolist())
    assert (report["rows"], report["label_agreement"], report["clipped"]) == (150, 1, 0)
    assert report["float_error"] < 1e-5 < report["fixed_error"] < 0.01
    assert "100.0% of labels are the same" in command(*words).stdout
    assert (
        fields("predict", "my net.ckpt", IRIS_FILE)["predictions"][::149] == SPECIES[::2].tolist()
    )
    assert fields("train", "my net.ckpt", "--steps", 500)["train_accuracy"] > 0.94


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--target", "species"], "give them with --data"),
        (["--data", IRIS_FILE], "takes 4 inputs, but"),
        (["--data", "digits"], "takes 4 inputs, but"),
        (["--data", IRIS_FILE, "--target", "1"], "an imported net takes numbers only"),
        (["--labels", "a,b"], "needs 3 different names"),
        (["--data", "iris", "--labels", "a,b,c"], "is not one of the net's classes"),
        (["--set", "network.k=2"], "folthret rescale"),
        (["--set", "data.task=regress"], "ends in a choice of class"),
    ],
)
def test_bad_options_are_refused(here, words, message):
    path = Graph(("N", 4)).dense(4, 3).then("Softmax").save(here / "net.onnx")
    assert message in refusal("import", path, *words, "-o", "net.ckpt")
    assert not (here / "net.ckpt").exists()


def test_a_wrong_guess_at_the_order_of_classes_is_refused(tmp_path):
    path = saved(tmp_path, (IRIS[0], (IRIS[1] + 1) % 3), StandardScaler(), mlp())
    with pytest.raises(FolthretError, match="seem to be 'virginica', 'setosa', 'versicolor'"):
        folthret.import_onnx(path, data="iris")
    assert (
        folthret.import_onnx(path, data="iris", labels=SPECIES[[2, 0, 1]]).fidelity.accuracy > 0.9
    )


def test_a_lone_output_is_a_logit_or_a_value_as_the_rows_show(tmp_path):
    x = np.random.default_rng(0).uniform(-1, 1, (100, 1))
    y = (x[:, 0] > 0) * 1
    for slope, bias, labels in ((9.0, 0.0, ("0", "1")), (0.7, 0.5, None)):
        path = Graph(("N", 1)).then("Gemm", [[slope]], [bias]).save(tmp_path / "net.onnx")
        assert folthret.import_onnx(path, data=(x, y)).checkpoint.encoding.labels == labels


def test_identifiers_are_left_out_only_if_the_net_has_no_room_for_them(tmp_path):
    x = np.column_stack([np.arange(150), IRIS[0]])
    table = Table.from_arrays(x, IRIS[1], ["id", *"dcba"])
    for inputs, names in ((5, ("id", *"dcba")), (4, tuple("dcba"))):
        path = Graph(("N", inputs)).dense(inputs, 3).save(tmp_path / "net.onnx")
        assert folthret.import_onnx(path, data=table).checkpoint.encoding.input_names == names


def test_formats_follow_the_settings_and_their_harm_is_reported(tmp_path):
    path = saved(tmp_path, DIGITS, StandardScaler(), mlp(rounds=10))
    result = folthret.import_onnx(path, data=DIGITS, settings={"formats.signal_bits": 10})
    assert result.checkpoint.spec.formats.signal.bits == 10
    assert result.fidelity.label_agreement < 0.99
    assert "Give it more formats.signal_bits" in result.notes[-1]


@pytest.mark.parametrize("data", [None, IRIS])
def test_a_net_imports_as_a_folthret(tmp_path, data):
    path, settings = saved(tmp_path, IRIS, mlp()), {"hardware.architecture": "folthret"}
    net = folthret.import_onnx(path, data=data, settings=settings).checkpoint
    assert net.spec.is_folthret
    assert folthret.predict(net, IRIS[0]).predictions == list(map(str, runtime(path, IRIS[0])[0]))


@pytest.mark.parametrize(("activation", "with_rows"), [("relu", True), ("tanh", False)])
def test_an_imported_net_adapts_to_drift(here, activation, with_rows):
    seen, (x, y) = [each[::3] for each in CANCER], (np.delete(e, np.s_[::3], 0) for e in CANCER)
    path = saved(here, seen, StandardScaler(), mlp(activation=activation))
    for name, rows in (("clean.csv", x), ("drifted.csv", 1.2 * x + 0.1 * np.ptp(x, axis=0))):
        write_csv(name, [*(f"x{n}" for n in range(30)), "y"], np.column_stack([rows, y]).tolist())
    sample = ["--data", "clean.csv", "--target", "y"] * with_rows
    fields("import", path, *sample, "-o", "net.ckpt")

    def accuracy(data, steps):
        words = ["--data", data, "--target", "y", "--steps", steps, "-o", "out.ckpt"]
        return fields("train", "net.ckpt", *words)["test_accuracy"]

    began = accuracy("clean.csv", 0)
    assert accuracy("drifted.csv", 0) < began - 0.15
    assert min(accuracy("clean.csv", 100), accuracy("drifted.csv", 3000)) > began - 0.03
