"""A sensor drifts, and the net on the chip learns to see through it.

A net is trained on handwritten digits. Each pixel then gets a gain and an offset of its own, and
the first layer learns again in simulated RTL, held against the model at every step.

    python examples/drift/drift.py [--on verilator] [--steps 4000] [--csv drifted.csv]
"""

import argparse
from dataclasses import replace

import numpy as np

import folthret
from folthret.data import write_csv
from folthret.pymodel import model
from folthret.sim import SIMULATORS, Scoreboard, simulate

SETTINGS = {"network.hidden": [32], "learning.epochs": 20}
#: Pixels run from 0 to 16.
GAINS, OFFSETS = (0.5, 1.5), (-6, 6)


def drifted(pixels):
    """What the aged sensor reads. Every call draws the same gains and offsets."""
    random = np.random.default_rng(0)
    return pixels * random.uniform(*GAINS, 64) + random.uniform(*OFFSETS, 64)


def adapt(checkpoint, simulator="verilator", steps=4000):
    """Let the core see drifted rows and their labels, with its last layer frozen."""
    net, rows = folthret.load_net(checkpoint), checkpoint.dataset
    spec, signal = net.spec, net.spec.formats.signal
    inputs, targets = net.inputs(drifted(rows.train_x)), net.samples()[1]
    order = np.arange(steps) % len(inputs)
    clean, aged = net.inputs(rows.test_x), net.inputs(drifted(rows.test_x))
    digits = np.array(checkpoint.encoding.labels)[rows.test_y]

    with simulate(spec, simulator) as core:
        chip = Scoreboard(core, model(spec))

        def accuracy(words):
            return np.mean(net.answers(chip.infer(words)) == digits)

        chip.load(net.state)
        report = {"before": accuracy(clean), "drifted": accuracy(aged)}
        chip.set_controls(replace(spec.controls, frozen=0b10))
        chip.train(inputs[order], targets[order])
        report["adapted"], end = accuracy(aged), chip.state()

    changed = [int((a != b).sum()) for a, b in zip(net.state.weights, end.weights, strict=True)]
    return report | {
        "compared_steps": chip.compared_steps,
        "changed_weights": changed,
        "clipped_inputs": int(np.isin(np.vstack([inputs, aged]), (signal.low, signal.high)).sum()),
        "inputs": inputs.size + aged.size,
    }


def write_rows(net, path):
    """The drifted rows, for `folthret train CHECKPOINT --data`."""
    rows, encoding = net.dataset, net.encoding
    pixels = drifted(np.vstack([rows.train_x, rows.test_x])).round(2).tolist()
    digits = np.array(encoding.labels)[np.concatenate([rows.train_y, rows.test_y])].tolist()
    lines = ([*row, digit] for row, digit in zip(pixels, digits, strict=True))
    write_csv(path, [*encoding.input_names, *encoding.target_names], lines)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--on", choices=SIMULATORS, default="verilator")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--csv", help="only write the drifted rows, to this new file")
    args = parser.parse_args(argv)
    try:
        net = folthret.train("digits", settings=SETTINGS).checkpoint
        if args.csv:
            return write_rows(net, args.csv)
        report = adapt(net, args.on, args.steps)
    except folthret.FolthretError as error:
        raise SystemExit(str(error)) from None
    for stage in ("before", "drifted", "adapted"):
        print(f"{stage:<8} {report[stage]:.1%} of held-out digits")
    print("{compared_steps:,} steps in RTL, each the same as the model's".format(**report))
    print(
        "weights changed: {:,} in layer 1, {:,} in frozen layer 2".format(
            *report["changed_weights"]
        )
    )
    print("clipped inputs: {clipped_inputs:,} of {inputs:,}".format(**report))
    return report


if __name__ == "__main__":
    main()
