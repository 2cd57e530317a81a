"""The Verilog writer against Amaranth's own evaluation, on random expressions."""

import operator
import random
import subprocess

import pytest
from amaranth import Cat, Const, Module, Mux, Shape
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from folthret.hdl.writer import write_design

SHAPES = [Shape(1), Shape(1), Shape(3), Shape(6), Shape(1, True), Shape(4, True), Shape(7, True)]
BINARY = ["add", "sub", "mul", "and_", "or_", "xor", "eq", "ne", "lt", "ge"]


def expression(rng, inputs, depth):
    if depth == 0 or rng.random() < 0.1:
        return (
            rng.choice(inputs) if rng.random() < 0.75 else Const(rng.choice([0, 1, 1, 5, -1, -8]))
        )
    a, b, c = (expression(rng, inputs, depth - 1) for _ in range(3))
    start = rng.randrange(len(a))
    return rng.choice(
        [
            *[lambda: getattr(operator, rng.choice(BINARY))(a, b)] * 6,
            *[lambda: Mux(a, b, c), lambda: Mux(a[0], b, c), lambda: ~a] * 2,
            lambda: -a,
            lambda: abs(a),
            lambda: Cat(a, b, b),
            lambda: a[start : rng.randint(start + 1, len(a))],
            lambda: rng.choice([a.any, a.all, a.xor, a.as_signed, a.as_unsigned])(),
            lambda: a.shift_left(2),
            lambda: a.shift_right(start),
            lambda: a << b[:2],
            lambda: a >> b[:3],
            lambda: Cat(a, 0).bit_select(b[:3] | inputs[0], 2),
        ]
    )()


class Expressions(wiring.Component):
    def __init__(self, rng, count):
        self.rng = rng
        shapes = [Shape(rng.randint(1, 20), rng.random() < 0.5) for _ in range(count)]
        members = {f"i{n}": In(shape) for n, shape in enumerate(SHAPES)}
        super().__init__(members | {f"o{n}": Out(shape) for n, shape in enumerate(shapes)})
        self.inputs = [getattr(self, name) for name in members]
        self.outputs = [getattr(self, f"o{n}") for n in range(count)]
        self.values = [[expression(rng, self.inputs, 3) for _ in range(3)] for _ in shapes]

    def elaborate(self, platform):
        m = Module()
        for n, (output, (a, b, c)) in enumerate(zip(self.outputs, self.values, strict=True)):
            domain = m.d.sync if n % 2 else m.d.comb
            if n % 3:
                domain += output.eq(a)
                continue
            with m.If(a.as_unsigned()):
                domain += output.eq(b)
            with m.Elif(b.as_unsigned()):
                domain += output.eq(c)
        return m


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_mean_the_same_in_icarus(seed, tmp_path):
    rng = random.Random(seed)
    design = Expressions(rng, 150)
    vectors = [[rng.getrandbits(shape.width) for shape in SHAPES] for _ in range(25)]
    wanted = []

    async def bench(context):
        for vector in vectors:
            for signal, value in zip(design.inputs, vector, strict=True):
                context.set(signal, value)
            await context.tick()
            wanted.extend(context.get(output) for output in design.outputs)

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()

    registers = "".join(f"reg [{s.width - 1}:0] i{n};" for n, s in enumerate(SHAPES))
    ports = "".join(f", .i{n}(i{n})" for n in range(len(SHAPES)))
    show = "".join(f'$display("%0d", dut.{output.name});' for output in design.outputs)
    steps = "\n".join(
        "".join(f"i{n} = {value};" for n, value in enumerate(vector))
        + f"#1 clk = 1; #1 clk = 0; {show}"
        for vector in vectors
    )
    (tmp_path / "all.v").write_text(
        write_design(design, "expressions")
        + f"module bench; reg clk = 0; {registers} expressions dut(.clk(clk), .rst(1'b0){ports});"
        + f" initial begin {steps} end endmodule"
    )
    subprocess.run(["iverilog", "-g2005", "-o", "all.vvp", "all.v"], cwd=tmp_path, check=True)
    shown = subprocess.check_output(["vvp", "all.vvp"], cwd=tmp_path, text=True).split()
    wrong = [
        n % 150 for n, pair in enumerate(zip(shown, wanted, strict=True)) if pair[0] != str(pair[1])
    ]
    assert not wrong, (wrong[0], design.values[wrong[0]])
