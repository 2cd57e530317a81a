"""The C header, compiled and run."""

import subprocess
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from support.exports import KINDS, tiny_net

import folthret
from folthret.data import Encoding
from folthret.export import companions
from folthret.pymodel import model
from folthret.spec import Rate, State, initial_state
from folthret.spec.registers import registers_of
from folthret.workflows.training.signals import Signals

HERE = Path(__file__).parent
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow", "-O2"]
NASTY = ['say "hi"', "*/ x /*", "what??/", "two\nlines", "größe 尺", "back\\", "%s", "é1", ""]


def output(*command, folder, given=""):
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_c(folder, nets, body):
    """What `body` prints, as C99; it must also compile as C++."""
    lines = ["#include <math.h>", "#include <stdio.h>"]
    for n, net in enumerate(nets):
        (folder / f"{n}.h").write_text(companions(net)["header"], encoding="ascii")
        lines += [f'#include "{n}.h"'] * 2
    (folder / "main.c").write_text("\n".join([*lines, "int main(void) {", body, "}", ""]))
    output("g++", *STRICT, "-fsyntax-only", "main.c", folder=folder)
    output("gcc", "-std=c99", *STRICT, "main.c", folder=folder)
    return output("./a.out", folder=folder)


def test_two_headers_coexist_and_hold_the_map(tmp_path):
    nets = [tiny_net(name="a"), tiny_net("folthret", name="b", elements=9)]
    wanted = {"A_ID": nets[0].spec.core_id, "B_ID": nets[1].spec.core_id, "A_STATE_WORDS": 24}
    wanted |= {f"B_REG_{each.name.upper()}": each.address for each in registers_of(nets[1].spec)}
    wanted |= {"B_REG_ROLE_PORT_POS": 16, "B_REG_ROLE_PORT_MASK": 0x7FF0000}
    wanted |= {"A_REG_MOMENTUM_RESET": 29}
    body = "".join(f'printf("%lu ", (unsigned long){name});' for name in wanted)
    assert list(map(int, run_c(tmp_path, nets, body).split())) == list(wanted.values())


def test_names_and_labels_stay_text(tmp_path):
    net = tiny_net(encoding=Encoding.numeric(NASTY, labels=NASTY), name="n")
    body = """
        for (int n = 0; n < N_CLASSES; n++) printf("%s\\001%s\\001", n_label(n), n_feature_name(n));
        return n_label(N_CLASSES) || n_label(-1);
    """
    assert run_c(tmp_path, [net], body) == "".join(f"{text}\1" * 2 for text in NASTY)


SCALED = {"names": ["a", "b"], "offset": [3.7, -1e9], "gain": [0.31, 1e-9]}
VALUES = {"target_names": ["p", "q"], "target_offset": [10, -2], "target_gain": [0.01, -3]}
ENCODINGS = {
    "two classes": Encoding.numeric(**SCALED, labels="xy"),
    "two outputs": Encoding.numeric(**SCALED, labels="xy", output_per_class=True),
    "mapped": Encoding.numeric(**SCALED, labels="xyz").mapped([[1, 2], [0, -1], [3, 1]], [0, 1, 0]),
    "values": Encoding.numeric(**SCALED, **VALUES),
}


@pytest.mark.parametrize("kind", ENCODINGS)
def test_scaling_gives_the_words_of_the_toolchain(tmp_path, kind):
    net = tiny_net(encoding=ENCODINGS[kind], name="n")
    spec = net.spec.changed(network={"k": 3, "input_k": 0.7, "offset": -2.5, "output": "unipolar"})
    net = replace(net, spec=spec, state=initial_state(spec))
    signals, random = Signals.of(net), np.random.default_rng(0)
    features = random.normal(0, 10, (40, 2)) / SCALED["gain"] + SCALED["offset"]
    outputs = random.integers(-3000, 3000, (40, spec.outputs))
    answers = signals.answers(outputs)
    if kind == "values":
        ends = 'double v[2]; n_decode_values(y, v); printf("%.17g %.17g ", v[0], v[1]);'
        ends += "n_encode_values(v, y);"
    else:
        ends = 'int c = n_decode_class(y); printf("%d ", c); n_encode_class(c, y);'
    body = "".join(
        f"""{{
        double f[] = {{{str(row)[1:-1]}}}; int32_t x[N_INPUTS], y[] = {{{str(words)[1:-1]}}};
        printf("%d ", n_encode_inputs(f, x)); {ends}
        for (int n = 0; n < N_INPUTS; n++) printf("%d ", x[n]);
        for (int n = 0; n < N_OUTPUTS; n++) printf("%d ", y[n]);
        }}"""
        for row, words in zip(features.tolist(), outputs.tolist(), strict=True)
    )
    body += "int32_t w = 1; return n_to_word(NAN, &w) != 1 || w;"
    got = np.array(run_c(tmp_path, [net], body).split(), float).reshape(40, -1)
    inputs, clipped = signals.inputs(features)
    assert got[:, 0].sum() == clipped > 0
    assert np.array_equal(got[:, 1:], np.column_stack([answers, inputs, signals.targets(answers)]))


@pytest.mark.slow
@pytest.mark.parametrize(("architecture", "bus"), KINDS)
def test_a_c_program_trains_the_core(tmp_path, architecture, bus):
    settings = {"hardware.architecture": architecture, "hardware.bus": bus, "hardware.name": "net"}
    loaded = folthret.load_net("iris", settings=settings | {"network.hidden": [3]})
    folthret.verilog(loaded.checkpoint, tmp_path)
    output("gcc", "-std=c99", *STRICT, "-I.", "-c", HERE / "train.c", folder=tmp_path)
    flags = f"-I{files('folthret.sim')} -DAXI_LITE={bus == 'axi-lite':d} -DSTREAM_BITS=16"
    verilator = ["verilator", "--cc", "--exe", "--build", "--prefix", "Vcore", "-CFLAGS", flags]
    verilator += ["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    output(*verilator, "net.v", HERE / "soc.cpp", tmp_path / "train.o", folder=tmp_path)
    rows = loaded.checkpoint.dataset
    table = zip(rows.train_y.tolist(), rows.train_x.tolist(), strict=True)
    epoch = "".join(f"{y} {' '.join(map(repr, x))}\n" for y, x in table)
    labels, error, state = output("obj_dir/Vcore", folder=tmp_path, given=epoch * 5).split("\n")

    learner, words = model(loaded.spec), loaded.state.words()
    words[0] = -12345
    learner.load(State.from_words(loaded.spec, words))
    learner.set_controls(replace(loaded.spec.controls, mu=Rate(19, 7)))
    outputs = np.vstack([learner.train(*loaded.samples()) for _ in range(5)])
    assert labels.split() == loaded.answers(outputs).tolist()
    assert int(error) == learner.counters().error_sum
    assert list(map(int, state.split())) == learner.state().words().tolist()
