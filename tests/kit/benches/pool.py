"""A pool that the kit rewires."""

import cocotb
import pytest
from cocotb.clock import Clock
from support.exports import bench_net
from support.nets import random_samples

from folthret import FolthretError, Spec
from folthret.sim import Kit, Monitor
from folthret.spec import initial_state


@cocotb.test()
async def it_learns_as_another_net(dut):
    net = bench_net()
    Clock(dut.clk, 10, "ns").start()
    kit, monitor = Kit(dut, net), Monitor(dut, net)
    await kit.reset()
    await kit.train(*random_samples(net.spec, 2))
    other = net.spec.rewired(Spec.create(3, 1, network={"hidden": []}))
    rewiring = cocotb.start_soon(kit.rewire(other, initial_state(other)))
    with pytest.raises(FolthretError, match="rewires the pool"):
        await monitor.task
    await rewiring
    await kit.train(*random_samples(other, 2))
    assert (await kit.counters()).steps == 2
    await kit.reset()
    await kit.state()
