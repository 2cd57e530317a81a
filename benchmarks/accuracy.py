"""How well the default settings learn, in fixed point and in float, on held-out rows."""

from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

import folthret

FASHION = Path("/usr/share/datasets/fashion-mnist")
FOLTHRET = {"hardware.architecture": "folthret"}
SHIFT = {"hardware.update": "shift"}
VARIANTS = {
    "lanes": {},
    "shift": SHIFT,
    "folthret": FOLTHRET,
    "relu": {"network.activation": "relu"},
    "cross-entropy": {"learning.loss": "cross_entropy"},
    **{f"k = {k}": {"network.k": k} for k in (3, 5, 10)},
}


def score(source: Any, settings: dict, seeds: Iterable[int], backend: str = "model") -> float:
    """The mean accuracy on the test rows, or for regression the mean RMSE."""
    results = (
        folthret.train(source, settings=settings | {"learning.seed": seed}, backend=backend)
        for seed in seeds
    )
    return mean(each.test_rmse or each.test_accuracy or 0.0 for each in results)


def fashion(settings: dict, seeds: Iterable[int], backend: str = "model") -> float:
    """`score` on Fashion-MNIST (Debian: dataset-fashion-mnist), with its own test set."""
    test = {"data.test_path": str(FASHION / "t10k-images-idx3-ubyte.gz")}
    return score(FASHION / "train-images-idx3-ubyte.gz", settings | test, seeds, backend)


def friedman() -> tuple[np.ndarray, np.ndarray]:
    """Friedman's first regression problem (1991), with noise of standard deviation 1."""
    random = np.random.default_rng(0)
    a, b, c, d, e = x = random.random((5, 1000))
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return x.T, y + random.normal(size=len(y))


def main() -> None:
    seeds = range(10)
    for name in ("iris", "digits"):
        print(f"{name}, float: {score(name, {}, seeds, 'float'):.2%}")
        for variant, settings in VARIANTS.items():
            print(f"{name}, {variant}: {score(name, settings, seeds):.2%}")
    for backend in ("float", "model"):
        print(f"regression, {backend}: RMSE {score(friedman(), {}, seeds, backend):.4f}")
    print(f"Fashion-MNIST, float: {fashion({}, seeds[:3], 'float'):.2%}")
    for variant in ("lanes", "shift"):
        print(f"Fashion-MNIST, {variant}: {fashion(VARIANTS[variant], seeds[:3]):.2%}")
