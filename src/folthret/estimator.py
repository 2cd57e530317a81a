"""scikit-learn estimators over the bit-accurate model. They need the sklearn extra."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from folthret.extras import require

require("sklearn", "sklearn")

# ruff: noqa: E402 (a missing extra is reported first)
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from folthret.checkpoint import Checkpoint, Progress
from folthret.config import merged
from folthret.data import Dataset, Encoding
from folthret.data.dataset import fitted
from folthret.data.table import default_names, default_targets
from folthret.errors import FolthretError
from folthret.spec import Learning
from folthret.spec.fixed import Array
from folthret.workflows.source import untrained
from folthret.workflows.training.backends import check_backend, open_learner
from folthret.workflows.training.inference import Inference
from folthret.workflows.training.trainer import Trainer

_SECTIONS = {
    "network": ("hidden", "activation", "output", "k"),
    "learning": ("eta", "momentum", "loss", "epochs"),
    "formats": ("signal_bits", "weight_bits"),
    "hardware": ("architecture",),
}


class EstimatorError(FolthretError, ValueError):
    """Bad input to an estimator, of the kind that scikit-learn expects."""


class ClippingWarning(UserWarning):
    """Some values lay beyond their fixed-point format."""


class _Estimator(BaseEstimator):
    """Parameters are the settings of the same names; None leaves one to follow from the data.

    Args:
        settings: Any other settings, as in `{"hardware.update": "shift"}`.
        backend: What trains: "model", "float" or a simulator.
        shuffle: Whether `fit` shuffles the rows, once. `partial_fit` never does.
        random_state: `learning.seed`. None draws one.

    Attributes:
        checkpoint_: The trained net, without its rows. `folthret.verilog` takes it.
        n_iter_: The epochs of the last `fit` or `partial_fit`.
    """

    checkpoint_: Checkpoint

    def __init__(
        self,
        hidden: int | Sequence[int] | None = None,
        activation: str | Sequence[str] | None = None,
        *,
        output: str | None = None,
        k: float | None = None,
        eta: float | None = None,
        momentum: float | None = None,
        loss: str | None = None,
        epochs: int | None = None,
        signal_bits: int | None = None,
        weight_bits: int | None = None,
        architecture: str | None = None,
        settings: Mapping[str, Any] | None = None,
        backend: str = "model",
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hidden, self.activation, self.output, self.k = hidden, activation, output, k
        self.eta, self.momentum, self.loss, self.epochs = eta, momentum, loss, epochs
        self.signal_bits, self.weight_bits = signal_bits, weight_bits
        self.architecture, self.settings, self.backend = architecture, settings, backend
        self.shuffle, self.random_state = shuffle, random_state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "checkpoint_")

    def _begin(self, x: Array, y: Array, shuffle: bool, **targets: Any) -> Checkpoint:
        """A new net, with its scaling fitted to these rows."""
        own = {
            f"{title}.{key}": getattr(self, key)
            for title, keys in _SECTIONS.items()
            for key in keys
            if getattr(self, key) is not None
        }
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        config = merged({"learning.seed": seed}, self.settings, own)
        if config.pop("data"):
            raise EstimatorError("[data] settings are for files; an estimator takes arrays")
        if shuffle:
            seed = Learning.from_dict(config["learning"]).seed
            order = np.random.default_rng([seed, len(y)]).permutation(len(y))
            x, y = x[order], y[order]
        names = getattr(self, "feature_names_in_", default_names(x.shape[1]))
        encoding = fitted(Encoding.numeric(list(names), **targets), x, y)
        return untrained(Dataset(encoding, x, y, x[:0], y[:0]), config, self.backend == "float")

    def _learn(self, x: Array, y: Array, partial: bool, **targets: Any) -> Self:
        try:
            check_backend(self.backend)
            if partial and self.__sklearn_is_fitted__():
                net = self.checkpoint_
                rows = Dataset(net.encoding, x, y, x[:0], y[:0])
                start = replace(net, dataset=rows, progress=Progress(net.progress.steps))
            else:
                start = self._begin(x, y, self.shuffle and not partial, **targets)
            trainer = Trainer(start, len(y) if partial else None)
            with open_learner(self.backend, start.spec, start.state) as learner:
                end = trainer.train(learner)
        except FolthretError as error:
            raise (EstimatorError(error) if error.exit_status == 2 else error) from None
        self.checkpoint_, self.n_iter_ = replace(end, dataset=None), len(end.progress.history)
        _warn(trainer.clipped)
        return self

    def _run(self, X: ArrayLike) -> Inference:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype=np.float64)
        run = Inference.of(self.checkpoint_, x)
        _warn(run.clipped)
        return run


class FolthretClassifier(ClassifierMixin, _Estimator):
    """A classifier that learns with the very bits of the hardware."""

    __doc__ = f"{__doc__}\n\n    {_Estimator.__doc__}"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train a new net on all the rows."""
        x, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = unique_labels(labels)
        return self._classify(x, labels, partial=False)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from each row in turn. The first call needs `classes`, and sets the scaling."""
        first = not self.__sklearn_is_fitted__()
        if first and classes is None:
            raise EstimatorError("classes must be passed on the first call to partial_fit")
        x, labels = validate_data(self, X, y, reset=first, dtype=np.float64)
        check_classification_targets(labels)
        if first:
            self.classes_ = unique_labels(classes)
        elif classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise EstimatorError(f"classes is not the same as on the first call: {self.classes_}")
        return self._classify(x, labels, partial=True)

    def _classify(self, x: Array, labels: Array, partial: bool) -> Self:
        if len(self.classes_) < 2:
            raise EstimatorError("y has only one class; a classifier needs at least two")
        if len(unknown := np.setdiff1d(labels, self.classes_)):
            raise EstimatorError(f"y has the label {unknown[0]}, which is not in {self.classes_}")
        return self._learn(x, np.searchsorted(self.classes_, labels), partial, labels=self.classes_)

    def decision_function(self, X: ArrayLike) -> Array:
        """The net's outputs, centred on zero: one for each class, or one for the second of two."""
        outputs = self._run(X).outputs
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: ArrayLike) -> Array:
        """The class of each row."""
        answers = self._run(X).answers
        return self.classes_[answers]


class FolthretRegressor(RegressorMixin, _Estimator):
    """A regressor, of one target or several, that learns with the very bits of the hardware."""

    __doc__ = f"{__doc__}\n\n    {_Estimator.__doc__}"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train a new net on all the rows."""
        return self._regress(X, y, partial=False)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from each row once, in order. The first call sets the scaling of X and y."""
        return self._regress(X, y, partial=True)

    def _regress(self, X: ArrayLike, y: ArrayLike, partial: bool) -> Self:
        first = not (partial and self.__sklearn_is_fitted__())
        x, values = validate_data(
            self, X, y, reset=first, dtype=np.float64, multi_output=True, y_numeric=True
        )
        values = np.asarray(values, np.float64).reshape(len(x), -1)
        count = values.shape[1]
        if not first and count != self.checkpoint_.spec.outputs:
            wanted = self.checkpoint_.spec.outputs
            raise EstimatorError(f"y has {count} column(s), but the net has {wanted} output(s)")
        return self._learn(x, values, partial, target_names=default_targets(count))

    def predict(self, X: ArrayLike) -> Array:
        """Values in the units of y."""
        answers = self._run(X).answers
        return answers[:, 0] if answers.shape[1] == 1 else answers


def _warn(clipped: int) -> None:
    if clipped:
        message = f"{clipped:,} value(s) lay beyond the range of the signals and were clipped"
        warnings.warn(message, ClippingWarning, stacklevel=4)
