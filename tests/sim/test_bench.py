"""The bench itself: that it fails when it should, and that it ends cleanly."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from support.benches import checked
from support.nets import random_samples

from folthret.errors import FolthretError, VerificationError
from folthret.hdl import verilog
from folthret.pymodel import model
from folthret.sim import SIMULATORS, Mismatch, Scoreboard, default_simulator, provoke, simulate
from folthret.sim.simulation import Beats
from folthret.spec import Spec, initial_state

SPEC = Spec.create(2, 2, network={"hidden": [3]}, hardware={"lanes": 2})


def flipped(spec, bit):
    state = initial_state(spec)
    state.weights[1][1, 2] ^= 1 << bit
    return state


def test_the_lowest_bit_of_one_weight_fails_the_bench():
    wanted, wrong = (each.weights[1][1, 2] for each in (initial_state(SPEC), flipped(SPEC, 0)))
    with simulate(SPEC, state=flipped(SPEC, 0)) as core, pytest.raises(Mismatch) as caught:
        Scoreboard(core, model(SPEC)).state()
    assert str(caught.value) == (
        f"mismatch at step 0, layer 2, unit 1: the weight of input 2"
        f" is {wrong} in the core and {wanted} in the model"
    )


def test_a_high_bit_shows_in_the_first_output():
    with simulate(SPEC, state=flipped(SPEC, 22)) as core, pytest.raises(Mismatch) as caught:
        Scoreboard(core, model(SPEC)).train(*random_samples(SPEC, 3))
    assert (caught.value.step, caught.value.layer, caught.value.unit) == (1, 2, 1)
    assert caught.value.core != caught.value.model


@pytest.mark.parametrize(
    ("architecture", "backend"),
    [("lanes", "icarus"), ("folthret", "icarus"), ("lanes", "amaranth")],
)
def test_a_state_is_the_same_in_the_memories_and_on_the_bus(architecture, backend, monkeypatch):
    spec = SPEC.changed(hardware={"architecture": architecture})
    with checked(spec, backend) as bench:
        monkeypatch.setattr("folthret.sim.backdoor.BUS_WORDS", 0)
        bench.train(*random_samples(spec, 3))
        bench.state()
        bench.load(flipped(spec, 5))
        bench.train(*random_samples(spec, 3))
        monkeypatch.undo()


def test_directed_stimulus_saturates_and_leaves_no_trace():
    with checked(SPEC) as bench:
        seen = []
        count = bench.counters
        bench.counters = lambda: seen.append(count().saturations)
        assert provoke(bench) > 0
        assert bench.state().sha256() == initial_state(SPEC).sha256()
        assert (bench.compared_steps, bench.controls) == (0, SPEC.controls)
    assert max(seen) > 0


@pytest.mark.parametrize("backend", SIMULATORS)
def test_waveforms_and_hangs(backend, tmp_path):
    waves = tmp_path / "wäves here.vcd"
    with simulate(SPEC, backend, waves=waves) as core:
        core.train(*random_samples(SPEC, 1))
        with pytest.raises(VerificationError, match="the core hung: no word on either stream"):
            core.transport.exchange(Beats(*np.zeros((3, 0), dtype=int)), np.zeros(1, dtype=int))
    assert "accumulator" in waves.read_text()


def test_a_core_for_another_net_is_refused(tmp_path):
    (tmp_path / "other.v").write_text(verilog(SPEC.changed(network={"hidden": [4]})))
    with pytest.raises(FolthretError, match="built for another net"):
        simulate(SPEC, verilog=tmp_path / "other.v")


def test_verilog_that_does_not_compile_is_reported(tmp_path):
    (tmp_path / "bad.v").write_text("module folthret_core(; endmodule")
    with pytest.raises(FolthretError, match=r"(?s)iverilog ended with status.*syntax error"):
        simulate(SPEC, verilog=tmp_path / "bad.v")


def test_a_dying_simulator_is_an_error_and_leaves_nothing():
    with simulate(SPEC) as core:
        process, folder = core.transport._process, core.transport._folder
        os.kill(process.pid, signal.SIGKILL)
        with pytest.raises(FolthretError, match=r"^the Icarus simulation was killed by SIGKILL$"):
            core.train(*random_samples(SPEC, 1))
    assert not Path(f"/proc/{process.pid}").exists()
    assert not folder.exists()


def test_without_icarus(monkeypatch):
    assert default_simulator() == "icarus"
    monkeypatch.setenv("PATH", "")
    assert default_simulator() == "amaranth"
    with pytest.raises(FolthretError, match=r"iverilog is not installed.*apt install iverilog"):
        simulate(SPEC)


def test_the_driver_refuses_bad_words():
    with simulate(SPEC, "amaranth") as core:
        with pytest.raises(FolthretError, match="do not fit in 16 bits"):
            core.infer(np.array([[40_000, 0]]))
        with pytest.raises(FolthretError, match=r"needs \(1, 2\)"):
            core.infer(np.array([[1, 2, 3]]))
        with pytest.raises(FolthretError, match="no register called 'burst'"):
            core.write("burst", 1)
