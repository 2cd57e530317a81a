"""Two different cores in one design, each under a kit and a monitor."""

from dataclasses import replace

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import gather
from support.exports import bench_net
from support.nets import random_samples

from folthret import FolthretError, VerificationError
from folthret.pymodel import model
from folthret.sim import Kit, Mismatch, Monitor
from folthret.spec import Rate, State

LEFT, RIGHT = bench_net("left"), bench_net("right")


async def started(dut):
    """`left` is bound by its prefix at the top, and `right` at the instance within a sub-module."""
    Clock(dut.clk, 10, "ns").start()
    kits = Kit(dut, LEFT, "left_", stall=0.3), Kit(dut.inner.u_right, RIGHT, reset=dut.rst)
    await kits[0].reset()
    return kits


async def exercise(kit, net):
    reference = model(net.spec)
    inputs, targets = random_samples(net.spec, 9)
    assert np.array_equal(await kit.train(inputs, targets), reference.train(inputs, targets))
    await kit.send_bad_frame([1, -2])
    slower = replace(net.spec.controls, eta=Rate(17, 9))
    await kit.set_controls(slower)
    await kit.write("momentum", 7)
    reference.set_controls(replace(slower, momentum=7))
    await kit.train(inputs[:3], targets[:3])
    reference.train(inputs[:3], targets[:3])
    assert np.array_equal(await kit.burst(inputs), reference.burst(inputs))
    assert np.array_equal(await kit.infer(inputs[:2].tolist()), reference.infer(inputs[:2]))
    assert (await kit.state()).sha256() == reference.state().sha256()
    assert await kit.counters() == reference.counters()
    assert await kit.read("dropped") == 1
    assert kit.cycles_per_sample > 5


@cocotb.test()
async def both_learn_at_once(dut):
    monitors = Monitor(dut.u_left, LEFT), Monitor(dut.inner, RIGHT, "right_")
    left, right = await started(dut)
    await gather(exercise(left, LEFT), exercise(right, RIGHT))
    for monitor in monitors:
        await monitor.finish()
        assert (monitor.results, monitor.steps, monitor.dropped) == (23, 12, 1)


@cocotb.test()
async def reset_keeps_the_last_update_and_restores_the_controls(dut):
    kit, _ = await started(dut)
    monitor = Monitor(dut, LEFT, "left_")
    await kit.load(LEFT.state)
    await kit.write("momentum", 3)
    samples = random_samples(LEFT.spec, 2)
    await gather(kit.train(*samples), kit.train(*samples))
    await kit.reset()
    assert (await kit.counters()).steps == 0
    assert await kit.read("momentum") == LEFT.spec.controls.momentum
    await kit.train(*samples)
    assert await kit.provoke() == 32
    await monitor.finish()


def one_weight_off(net):
    words = net.state.words()
    words[0] += 1 << net.spec.formats.weight.frac
    return replace(net, state=State.from_words(net.spec, words))


@cocotb.test()
async def both_notice_a_wrong_weight(dut):
    kit, _ = await started(dut)
    await kit.load(LEFT.state)
    monitor = Monitor(dut, one_weight_off(LEFT), "left_")
    inputs, _ = random_samples(LEFT.spec, 3)
    inferring = cocotb.start_soon(kit.infer(inputs))
    with pytest.raises(Mismatch, match=r"word \d of result \d is"):
        await monitor.task
    await inferring
    kit.model.load(one_weight_off(LEFT).state)
    with pytest.raises(Mismatch, match="layer 1, unit 0: the weight of input 0"):
        await kit.state()


@cocotb.test()
async def mistakes_are_named(dut):
    kit, _ = await started(dut)
    with pytest.raises(FolthretError, match="top has no signal middle_s_axis_tvalid"):
        Kit(dut, LEFT, "middle_")
    with pytest.raises(FolthretError, match=r"folthret\.load_net\(SOURCE\)"):
        Kit(dut, "iris", "left_")
    with pytest.raises(FolthretError, match="built for another net"):
        await Kit(dut, LEFT.spec.changed(network={"hidden": [5]}), "left_").state()
    with pytest.raises(FolthretError, match=r"needs \(1, 3\)"):
        await kit.infer([[1, 2]])
    with pytest.raises(FolthretError, match="use load"):
        await kit.write("state", 1)
    with pytest.raises(FolthretError, match="at least 1 word, and not 3"):
        await kit.send_bad_frame([1, 2, 3])
    with pytest.raises(VerificationError, match="nothing was checked"):
        await Monitor(dut, LEFT, "left_").finish()


@cocotb.test()
async def a_test_may_end_while_a_kit_is_busy(dut):
    kit, _ = await started(dut)
    await kit.load(LEFT.state)
    training = cocotb.start_soon(kit.train(*random_samples(LEFT.spec, 50)))
    await dut.left_m_axis_tvalid.rising_edge
    assert not training.done()
