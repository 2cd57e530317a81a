"""Random words, states and rates that favour the ends of their ranges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from folthret.spec import MANTISSA_BITS, Controls, Format, Rate, Spec, State
from folthret.spec.fixed import Array, ceil_log2
from folthret.spec.state import stored_values


def words(random: np.random.Generator, holder: Format, shape: tuple[int, int]) -> Array:
    """Words of every magnitude: a quarter at the ends or around zero, and some that make ties."""
    drawn = random.integers(holder.low, holder.high + 1, shape)
    drawn >>= random.integers(holder.bits, size=shape) * random.integers(2, size=shape)
    drawn &= -1 << random.integers(holder.bits, size=shape) * (random.random(shape) < 0.25)
    edges = random.choice([holder.low, holder.high, holder.low + 1, -1, 0, 1], shape)
    return np.where(random.random(shape) < 0.25, edges, drawn).astype(np.int32)


def single_bits(random: np.random.Generator, holder: Format, shape: tuple[int, int]) -> Array:
    """Powers of two, of either sign."""
    sizes = 1 << random.integers(holder.bits, size=shape)
    return np.where((random.random(shape) < 0.5) | (sizes > holder.high), -sizes, sizes)


def samples(random: np.random.Generator, spec: Spec, count: int) -> tuple[Array, Array]:
    """Inputs and targets."""
    drawn = words(random, spec.formats.signal, (count, spec.inputs + spec.outputs))
    return drawn[:, : spec.inputs], drawn[:, spec.inputs :]


def state(random: np.random.Generator, spec: Spec) -> State:
    weights, momentum = (
        tuple(words(random, holder, shape) for shape in spec.state_shapes)
        for holder in (spec.formats.weight, spec.formats.momentum)
    )
    return State(weights, momentum)


def overflowing(spec: Spec) -> State:
    """A state in which any momentum that is kept makes every weight saturate."""
    weights, momentum = (
        tuple(np.full(shape, holder.high, np.int32) for shape in spec.state_shapes)
        for holder in (spec.formats.weight, spec.formats.momentum)
    )
    return State(weights, momentum)


def heavy(random: np.random.Generator, spec: Spec) -> tuple[State, State]:
    """Weights at their limits, to overflow the sums going forward, and then those going back.

    In the first state all of a unit's weights have one sign. The second has no first layer and no
    biases, so that the slopes stay steep.
    """
    # So far beyond the format that every sample of a waveform is clipped too.
    huge = 1000 * spec.formats.weight.span
    real = [random.choice([-huge, huge], (n.units, 1)).repeat(n.rows, axis=1) for n in spec.layers]
    forward = _stored(spec, real)
    real[0][:] = 0
    for matrix in real:
        matrix[:, -1] = 0
    return forward, _stored(spec, real)


def _stored(spec: Spec, real: list[Array]) -> State:
    pairs = zip(spec.layers, real, strict=True)
    return State.at_rest([spec.formats.weight.words(stored_values(spec, *pair)) for pair in pairs])


def shifts(random: np.random.Generator, spec: Spec) -> Iterator[Controls]:
    """Rates of one bit, each at every shift from where all steps saturate to where all are 0."""
    formats = spec.formats
    reach = np.arange(-formats.step.bits - 2, formats.signal.bits + MANTISSA_BITS + 3)
    eta_shift, mu_shift = spec.step_shifts
    columns = (random.permutation(reach) - each for each in (eta_shift, eta_shift, mu_shift))
    for row in np.clip(list(columns), -128, 127).T.tolist():
        eta_input, eta, mu = (Rate(1 << int(random.integers(MANTISSA_BITS)), n) for n in row)
        yield Controls(eta_input, eta, mu, momentum=0, frozen=0)


def controls(random: np.random.Generator, spec: Spec, turn: int) -> Controls:
    """Rates around the net's own. In turn it also freezes layers, keeps α high, and shifts far."""

    def rate(usual: Rate) -> Rate:
        moves = [-200, -17, -10, 12, 17, 40, 200] if turn % 4 == 3 else range(-6, 5)
        shift = usual.shift + random.choice(moves)
        return Rate(int(random.integers(1, 32)), int(np.clip(shift, -128, 127)))

    usual = spec.controls
    frozen = int(random.integers(1, 1 << len(spec.layers))) if turn % 4 == 1 else 0
    alpha = int(random.integers(24 if turn % 4 == 2 else 0, 32))
    return Controls(rate(usual.eta_input), rate(usual.eta), rate(usual.mu), alpha, frozen)


def marking(spec: Spec) -> Controls:
    """Rates that hold the first layer's weights, and move a bias by about a last bit for δ's."""
    shift = ceil_log2(max(1, spec.drive_word)) - spec.step_shifts[1] - spec.update_shift
    return Controls(Rate(0, 0), spec.controls.eta, Rate(1, int(np.clip(shift, -128, 127))), 0, 0)


def ramp(random: np.random.Generator, spec: Spec, count: int) -> tuple[State, Controls, Array]:
    """A state, rates and `count` inputs that walk the first layer's sums along the sigmoid table.

    Each value leaves a mark in the next layer's weights, and each slope in a bias.
    """
    signal, reach = spec.formats.signal, spec.transfer.index.span
    size = 2 * spec.network.gain / spec.network.k
    real = [random.uniform(-size, size, (each.units, each.rows)) for each in spec.layers]
    units = np.arange(spec.layers[0].units)
    real[0][:] = 0
    real[0][:, 0] = reach / signal.span
    real[0][:, -1] = reach * (units + random.random()) / (count * len(units))
    real[0][:, -1] /= spec.network.k if spec.network.bias_drive == "k" else 1
    real[0][units % 2 == 1] *= -1

    inputs = np.zeros((count, spec.inputs), dtype=np.int32)
    inputs[:, 0] = random.permutation(count) * signal.high // count
    return _stored(spec, real), marking(spec), inputs


def ties(random: np.random.Generator, spec: Spec) -> tuple[State, Controls, Array]:
    """As `ramp`, for lanes: sums on the tie below the table's middle, and then one bit above it."""
    formats = spec.formats
    state, controls, _ = ramp(random, spec, 1)
    half = 1 << max(0, spec.sum.frac - spec.transfer.index.frac - 1)
    unit = 1 << formats.weight.bits - formats.operand.bits
    state.weights[0][:, 0] = unit
    state.weights[0][:, -1] = max(formats.weight.low, -unit * (half // max(1, spec.drive_word)))
    inputs = np.zeros((formats.signal.bits, spec.inputs), dtype=np.int32)
    inputs[:, 0] = 1 << np.arange(formats.signal.bits) >> 1
    return state, replace(controls, mu=Rate(0, 0)), inputs
