"""The exported Verilog of each arithmetic block, against exact fractions."""

import itertools
import math
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from amaranth import Const, Module, Shape, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from folthret import hdl
from folthret.hdl import momentum, power_of_two, shift_add, step
from folthret.hdl.activation import Activation
from folthret.hdl.arithmetic import add_rounding, rounded, saturated, scaled
from folthret.hdl.pipeline import stages
from folthret.spec import Format, Kind, Spec

#: Longer than any block's pipeline.
FLUSH = 12


def simulated(block, rows, outputs, folder):
    """The `outputs` for each row of inputs, which go in one a cycle. `done` marks each result."""
    members = block.signature.members
    bits = {name: Shape.cast(member.shape).width for name, member in members.items()}
    names = list(rows[0])
    words = []
    for row in rows:
        word = 0
        for name in names:
            word = word << bits[name] | int(row[name]) % (1 << bits[name])
        words.append(f"{word:x}")
    (folder / "rows.hex").write_text("\n".join(words))
    inputs = "".join(f"reg [{bits[name] - 1}:0] {name}; " for name in names)
    (folder / "bench.v").write_text(
        hdl.convert(block, "block", "")
        + f"""module bench; reg clk = 0; integer n; {inputs}
        reg [{sum(bits[name] for name in names) - 1}:0] rows [0:{len(rows) - 1}];
        block b(.clk(clk), .rst(1'b0), .valid(n < {len(rows)})
          {"".join(f", .{name}({name})" for name in names)});
        initial begin $readmemh("rows.hex", rows);
          for (n = 0; n < {len(rows) + FLUSH}; n = n + 1) begin
            {{{", ".join(names)}}} = rows[n % {len(rows)}];
            #1 if (b.done) $display("{" %0d" * len(outputs)}", b.{", b.".join(outputs)});
            clk = 1; #1 clk = 0;
          end end endmodule"""
    )
    subprocess.run(["iverilog", "-s", "bench", "bench.v"], cwd=folder, check=True)
    shown = subprocess.check_output(["vvp", "a.out"], cwd=folder, text=True)
    return [tuple(map(int, line.split())) for line in shown.splitlines()]


class Wrapped(wiring.Component):
    """`build(m, block)` gives the values of the outputs, `latency` cycles after the inputs."""

    def __init__(self, inputs, outputs, build, latency=0):
        self._build, self._outputs, self._latency = build, outputs, latency
        members = {name: In(shape) for name, shape in inputs.items()}
        members |= {name: Out(shape) for name, shape in outputs.items()}
        super().__init__(members | {"valid": In(1), "done": Out(1)})

    def elaborate(self, platform):
        m = Module()
        for name, value in zip(self._outputs, self._build(m, self), strict=True):
            m.d.comb += getattr(self, name).eq(value)
        m.d.comb += self.done.eq(stages(m, self.valid, self._latency + 1)[-1].valid)
        return m


def nearest(value, shift=0):
    """value / 2^shift, ties away from zero."""
    size = math.floor(abs(value) / Fraction(2) ** shift + Fraction(1, 2))
    return -size if value < 0 else size


def clipped(value, bits):
    kept = min(max(value, -(2 ** (bits - 1))), 2 ** (bits - 1) - 1)
    return kept, int(kept != value)


def all_words(bits):
    return range(-(2 ** (bits - 1)), 2 ** (bits - 1))


@settings(derandomize=True, database=None, deadline=None, max_examples=40, phases=[Phase.generate])
@given(st.data(), st.integers(2, 62), st.integers(2, 32), st.integers(1, 4096))
def test_scaling_rounding_and_saturation(tmp_path_factory, data, wide, narrow, factor):
    shift = data.draw(st.integers(-8, wide + 14))
    factor = data.draw(st.sampled_from([1, factor]))
    holder = Format(wide, 0)
    half = 2 ** max(shift - 1, 0)
    ties = [odd * half for odd in (1, 3, 2**narrow - 1, 2**narrow + 1)]
    xs = [sign * x + off for x in [0, *ties] for sign in (1, -1) for off in (-1, 0, 1)]
    xs += data.draw(st.lists(st.integers(holder.low, holder.high), min_size=8, max_size=8))
    xs = [x for x in [*xs, holder.low, holder.high] if holder.low <= x <= holder.high]
    block = Wrapped(
        {"x": signed(wide)},
        {"y": signed(narrow), "over": 1},
        lambda m, b: saturated(m, "y", rounded(scaled(b.x, factor), shift), narrow),
    )
    got = simulated(block, [{"x": x} for x in xs], ["y", "over"], tmp_path_factory.mktemp("round"))
    assert got == [clipped(nearest(x * factor, shift), narrow) for x in xs]


@pytest.mark.parametrize(
    "formats",
    [{}, {"signal_bits": 4}, {"signal_bits": 8, "table_bits": 2}, {"signal_bits": 12}],
    ids=str,
)
@pytest.mark.parametrize("network", [{}, {"k": 3, "gain": 1.5, "offset": 0.25}], ids=str)
def test_every_code_of_the_sigmoid_table(formats, network, tmp_path):
    spec = Spec.create(2, 1, network=network, formats=formats)
    net, index, signal = spec.network, spec.transfer.index, spec.formats.signal
    shift = spec.sum.frac - index.frac
    unit = 2 ** max(shift, 0)
    # Both ends of what rounds to each code, some codes beyond the table, and the ends of u.
    codes = range(index.low - 3, index.high + 4)
    us = [code * unit + off for code in codes for off in {-(unit // 2), (unit - 1) // 2}]
    us = [u for u in [*us, spec.sum.low, spec.sum.high] if spec.sum.low <= u <= spec.sum.high]
    rows = [{"u": u, "kind": n // 2 % 2, "entropy": 0} for n, u in enumerate(us)]
    block = Activation(spec, [Kind.BIPOLAR, Kind.UNIPOLAR], entropy=False)

    wanted = []
    for row in rows:
        code = np.clip(nearest(row["u"], shift), -index.high, index.high)
        f = 1 / (1 + math.exp(-code * index.lsb / net.gain))
        centre = nearest(Fraction(net.offset + row["kind"] * net.k / 2), -signal.frac)
        y = nearest(Fraction(net.k * (f - 0.5)), -signal.frac) + centre
        slope = nearest(Fraction(net.k / net.gain * f * (1 - f)), -spec.formats.slope.frac)
        wanted.append((y, y, slope))
    assert simulated(block, rows, ["y", "compared", "slope"], tmp_path) == wanted


@pytest.mark.parametrize(
    "formats", [{}, {"signal_bits": 4, "step_bits": 4}, {"signal_bits": 24}], ids=str
)
def test_a_step_at_every_shift(formats, tmp_path):
    spec = Spec.create(2, 1, formats=formats)
    signal, bits, random = spec.formats.signal, spec.formats.step.bits, np.random.default_rng(0)

    def build(m, block):
        m.submodules.rate = rate = step.Step(spec)
        m.d.comb += rate.valid.eq(block.valid), rate.x.eq(block.x)
        m.d.comb += rate.mantissa.eq(block.mantissa)
        m.d.comb += rate.distance.eq(step.distance(spec, block.shift, 3))
        return rate.step, rate.saturated

    inputs = {"x": signed(signal.bits), "mantissa": 5, "shift": signed(8)}
    block = Wrapped(inputs, {"y": signed(bits), "over": 1}, build, step.Step.latency)
    rows = [
        {"x": x, "mantissa": mantissa, "shift": shift}
        for shift in all_words(8)
        for x in (signal.low, signal.high, -1, 0, 1, int(random.integers(signal.low, signal.high)))
        for mantissa in (1, 31, int(random.integers(32)))
    ]
    wanted = [clipped(nearest(row["x"] * row["mantissa"], row["shift"] + 3), bits) for row in rows]
    assert simulated(block, rows, ["y", "over"], tmp_path) == wanted


@pytest.mark.parametrize("bits", [2, 7, 19, 32])
def test_momentum_decays_toward_zero_for_every_alpha(bits, tmp_path):
    holder, random = Format(bits, 0), np.random.default_rng(0)
    vs = all_words(min(bits, 7))
    vs = [*vs, holder.low, holder.high, *random.integers(holder.low, holder.high, 30).tolist()]
    block = Wrapped(
        {"v": signed(bits), "alpha": 5},
        {"kept": signed(bits)},
        lambda m, b: [momentum.decayed(*stages(m, b.valid, 2), b.v, shift_add.digits(b.alpha))],
        latency=2,
    )
    rows = [{"v": v, "alpha": alpha} for v in vs for alpha in range(32)]
    wanted = [(math.trunc(Fraction(row["v"] * row["alpha"], 32)),) for row in rows]
    assert simulated(block, rows, ["kept"], tmp_path) == wanted


@pytest.mark.parametrize("bits", [4, 9, 16])
def test_every_delta_becomes_its_nearest_power_of_two(bits, tmp_path):
    block = Wrapped(
        {"delta": signed(bits)},
        {"code": power_of_two.code_bits(bits)},
        lambda m, b: [power_of_two.encoded(m, b.delta)],
        power_of_two.ENCODE_LATENCY,
    )
    deltas = np.array(all_words(bits))
    (codes,) = np.array(simulated(block, [{"delta": d} for d in deltas], ["code"], tmp_path)).T
    # From the largest down, so that a tie goes upward.
    powers = np.array([*(2**n for n in reversed(range(bits))), 0])
    wanted = np.sign(deltas) * powers[abs(abs(deltas)[:, None] - powers).argmin(axis=1)]
    assert np.array_equal((codes & 1) * (1 - (codes & 2)) << (codes >> 2), wanted)


@pytest.mark.parametrize("shift", [-2, 0, 1, 4, 13])
def test_every_coded_product(shift, tmp_path):
    def build(m, block):
        step = power_of_two.sign_and_size(block.step)
        change = power_of_two.shifted_product(*stages(m, block.valid, 2), block.code, step, shift)
        return [add_rounding(Const(0, signed(1)), change)]

    block = Wrapped({"code": 5, "step": signed(5)}, {"change": signed(16)}, build, latency=2)
    cases = list(itertools.product(range(8), (0, 1), (0, 1), all_words(5)))
    rows = [{"code": 4 * e + 2 * minus + some, "step": x} for e, minus, some, x in cases]
    wanted = [(nearest(some * (-1) ** minus * 2**e * x, shift),) for e, minus, some, x in cases]
    assert simulated(block, rows, ["change"], tmp_path) == wanted
