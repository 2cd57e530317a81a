"""Seeded random nets, states and samples."""

import numpy as np

from folthret.spec import Spec


def random_spec(seed, architecture="lanes", widest=7, **sections):
    """Any depth to four weight layers and any kind of unit; odd seeds get narrow formats."""
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    def width():
        return int(random.integers(1, widest + 1))

    depth = seed // 2 % 4 + 1
    kinds = [pick("bipolar", "bipolar", "unipolar", "relu", "linear") for _ in range(depth - 1)]
    k = pick(1, 1, 0.5, 4, 3, 0.7)
    network = {
        "hidden": [width() for _ in kinds],
        "activation": kinds or "bipolar",
        "output": pick("bipolar", "unipolar", "linear"),
        "k": k,
        "gain": pick(1, 1, 0.5, 1.5),
        "offset": pick(0, 0, 0.25) * k,
        "bias_drive": pick("one", "k"),
    }
    learning = {
        "eta": pick(0.05, 0.25, 0.7),
        "mu": pick(0.03, 0.25, 1.0),
        "momentum": pick(0, 0.9, int(random.integers(32)) / 32),
        "init_width": pick(0.5, 1, 3),
        "loss": pick("squared", "squared", "cross_entropy"),
        "frozen": [n + 1 for n in range(depth) if depth > 1 and random.random() < 0.15],
        "seed": seed,
    }
    formats = {}
    if seed % 2:
        learning["eta"] *= 8
        names = ["weight", "momentum", "operand", "delta", "step", "bus", "carrier"]
        formats = {f"{name}_bits": int(random.integers(5, 13)) for name in names}
        formats |= {"signal_bits": int(random.integers(8, 13)), "table_bits": pick(2, 4, 6)}
    elif seed % 10 == 8:
        formats = {"signal_bits": 20, "weight_bits": 32}
    hardware = {
        "architecture": architecture,
        "lanes": width(),
        "update": pick("multiply", "shift") if architecture == "lanes" else "multiply",
        "bus": pick("axi-lite", "wishbone"),
    }
    spec = Spec.create(
        width(), width(), network=network, learning=learning, formats=formats, hardware=hardware
    )
    return spec.changed(**sections)


def random_samples(spec, count, seed=0):
    """Input and target words of ordinary size."""
    random, signal = np.random.default_rng(seed), spec.formats.signal
    inputs = random.uniform(-1, 1, (count, spec.inputs)) * spec.input_k
    targets = random.uniform(-0.4, 0.4, (count, spec.outputs)) * spec.network.k
    return signal.words(inputs), signal.words(targets + spec.output_centre)


def parity_spec(seed=0, **sections):
    """Gotanda's 8-30-1 net."""
    learning = {"eta": 0.5, "mu": 0.5, "momentum": 0.9, "init_width": 4, "seed": seed}
    return Spec.create(8, 1, network={"hidden": [30]}, learning=learning).changed(**sections)


def parity_samples(spec):
    """All rows of the parity table, in counting order, as words."""
    bits = np.arange(1 << spec.inputs)[:, None] >> np.arange(spec.inputs)[::-1] & 1
    targets = (bits.sum(axis=1, keepdims=True) % 2 - 0.5) * 0.8 * spec.network.k
    signal = spec.formats.signal
    return signal.words((bits - 0.5) * spec.input_k), signal.words(targets + spec.output_centre)
