"""Tiny nets, exported as a user would, and cocotb benches run on them."""

import os
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

import folthret
from folthret import Checkpoint, Spec
from folthret.data import Encoding
from folthret.spec import initial_state

#: Both architectures on both buses.
KINDS = [(kind, bus) for kind in ("lanes", "folthret") for bus in ("axi-lite", "wishbone")]


def tiny_net(architecture="lanes", bus="axi-lite", inputs=2, encoding=None, formats=(), **hardware):
    """A net with two hidden units. Its 14-bit signals do not fill their two bytes."""
    encoding = encoding or Encoding.numeric(
        [f"x{n}" for n in range(inputs)], target_names=("a", "b")
    )
    spec = Spec.create(
        encoding.input_count,
        encoding.output_count,
        network={"hidden": [2]},
        formats={"signal_bits": 14, "table_bits": 6, **dict(formats)},
        hardware={"architecture": architecture, "bus": bus, "lanes": 2, **hardware},
    )
    return Checkpoint(spec, encoding, initial_state(spec))


def run_bench(bench, folder, nets, top=None):
    """Run tests/kit/benches/BENCH.py on the first net's core, or on the module `top`'s text."""
    sources = []
    for net in nets:
        sources.append(folthret.verilog(net, folder).files["verilog"])
        net.save(folder / f"{net.spec.hardware.name}.ckpt")
    name = "top" if top else nets[0].spec.hardware.name
    if top:
        sources.append(folder / "top.v")
        sources[-1].write_text(top)
    runner = get_runner("icarus")
    runner.build(sources=sources, hdl_toplevel=name, build_dir=folder / "build", includes=[folder])
    results = runner.test(f"kit.benches.{bench}", name, extra_env={"NETS": str(folder)})
    tests, failures = get_results(results)
    assert tests > failures == 0


def bench_net(name="folthret_core"):
    """Within a bench, a net that `run_bench` was given."""
    return Checkpoint.load(Path(os.environ["NETS"]) / f"{name}.ckpt")
