"""A self-checking test of a design with a core in it. Run it with python or pytest."""

import sys
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

import folthret
from folthret.sim import Kit

NET = folthret.load_net("iris", settings={"hardware.name": "iris_core", "hardware.bus": "wishbone"})


@cocotb.test()
async def the_lamp_shows_the_winner(dut):
    Clock(dut.clk, 10, "ns").start()
    core = Kit(dut, NET, "nn_", reset=dut.rst_n, reset_active_low=True, stall=0.2)
    await core.reset()
    await core.train(*NET.samples())  # One epoch; every output is compared with the model's.
    await core.state()  # And so is every weight.
    for row in NET.samples(test=True)[0][:10]:
        outputs = await core.infer([row])
        await dut.clk.falling_edge
        assert dut.lamps.value == 1 << int(outputs.argmax())


def test_in_icarus():
    core = folthret.verilog(NET.checkpoint, "sim_build/rtl").files["verilog"]
    runner, top = get_runner("icarus"), "flower_sensor"
    runner.build(sources=[core, Path(__file__).with_name(f"{top}.v")], hdl_toplevel=top)
    _, failures = get_results(runner.test(test_module=Path(__file__).stem, hdl_toplevel=top))
    if failures:
        sys.exit("the test failed")


if __name__ == "__main__":
    test_in_icarus()
