"""The scikit-learn estimators."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import folthret
from folthret.estimator import ClippingWarning, FolthretClassifier, FolthretRegressor

X, Y = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[Y]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [FolthretClassifier, FolthretRegressor])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks(kind):
    results = check_estimator(kind(epochs=20), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 45


def test_pipelines_and_searches():
    pipeline = make_pipeline(StandardScaler(), FolthretClassifier(epochs=20))
    assert cross_val_score(pipeline, X, NAMES, cv=3).mean() > 0.92
    search = GridSearchCV(FolthretClassifier(epochs=10), {"eta": [0, 0.25]}, cv=2).fit(X, NAMES)
    assert search.best_params_ == {"eta": 0.25}


def test_the_bits_are_those_of_train():
    fitted = FolthretClassifier(5, epochs=3, shuffle=False, random_state=7).fit(X, NAMES)
    settings = {"network.hidden": 5, "learning.epochs": 3, "learning.seed": 7}
    settings |= {"data.test_fraction": 0, "data.shuffle": False}
    trained = folthret.train((X, NAMES), settings=settings)
    assert fitted.checkpoint_.state.sha256() == trained.state_sha256
    assert fitted.predict(X).tolist() == folthret.predict(fitted.checkpoint_, X).predictions


def test_partial_fit_carries_on_through_a_pickle():
    whole = FolthretClassifier(epochs=2, shuffle=False).fit(X, Y)
    pieces = clone(whole).partial_fit(X, Y, classes=[0, 1, 2])
    pieces = pickle.loads(pickle.dumps(pieces.partial_fit(X[:1], Y[:1]))).partial_fit(X[1:], Y[1:])
    assert pieces.checkpoint_.state.sha256() == whole.checkpoint_.state.sha256()


def test_regression_is_in_the_units_of_y():
    x, y = load_diabetes(return_X_y=True)
    fitted = FolthretRegressor(epochs=10, eta=0.02).fit(x, y + 1e6)
    assert fitted.score(x, y + 1e6) > 0.4


def test_clipping_is_a_warning():
    fitted = FolthretClassifier(epochs=1).fit(X, Y)
    with pytest.warns(ClippingWarning, match="4 value"):
        fitted.predict(X[:1] + 1000)


def test_bad_input_is_a_value_error():
    with pytest.raises(ValueError, match=r"network\.activation is 'gelu'"):
        FolthretClassifier(activation="gelu").fit(X, Y)
    with pytest.raises(ValueError, match="classes must be passed"):
        FolthretClassifier().partial_fit(X, Y)
    with pytest.raises(ValueError, match="has the label 2"):
        FolthretClassifier().partial_fit(X, Y, classes=[0, 1])
