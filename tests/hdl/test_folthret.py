"""What is particular to the Folthret: its blocks, its two lines, and rewiring."""

import numpy as np
import pytest
from amaranth.sim import Simulator
from support.nets import parity_samples, random_samples, random_spec
from support.oracle import Oracle

from folthret.data import BUNDLED, load_dataset
from folthret.errors import FolthretError
from folthret.hdl.folthret import CarrierGenerator, Correlator, SummingBus
from folthret.pymodel import FolthretModel, model
from folthret.sim import Scoreboard, simulate
from folthret.spec import CarrierPlan, Format, Spec, initial_state


def responses(block, stimuli, *outputs):
    """For each cycle's inputs, the outputs `block.latency` cycles later."""
    seen = []

    async def bench(context):
        for stimulus in [*stimuli, *[()] * (block.latency - 1)]:
            for signal, value in stimulus:
                context.set(signal, int(value))
            await context.tick()
            seen.append([context.get(each) for each in outputs])

    simulator = Simulator(block)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return np.array(seen[block.latency - 1 :]).T.tolist()


@pytest.mark.parametrize("period", [9, 10, 12])
@pytest.mark.parametrize("carrier", [1, 2, 7, 8])
def test_a_carrier_is_its_sinusoid(period, carrier):
    plan = CarrierPlan(8, period, 12)
    block = CarrierGenerator(plan)
    tuning = list(zip((block.start, block.step), plan.tuning(carrier), strict=True))
    stimuli = [[*tuning, (block.run, 1), (block.restart, n == 0)] for n in range(2 * period)]
    (samples,) = responses(block, stimuli, block.sample)
    angle = (carrier + 1) // 2 * 2 * np.pi * np.arange(2 * period) / period
    wanted = np.sqrt(2 / period) * (np.sin(angle) if carrier % 2 else np.cos(angle))
    assert np.abs(plan.format.real(samples) - wanted).max() <= plan.format.lsb / 2


def test_a_correlator_sums_periods_back_to_back_and_cannot_overflow():
    block = Correlator(4, 5, period=4)
    pairs = [(1, 2), (3, -4), (-5, 6), (7, 8)] + [(-8, -16)] * 4 + [(-8, 15)] * 4
    stimuli = [
        [(block.valid, 1), (block.first, n % 4 == 0), (block.a, a), (block.b, b)]
        for n, (a, b) in enumerate(pairs)
    ]
    assert responses(block, stimuli, block.sum)[0][3::4] == [16, 512, -480]


def test_a_bus_adds_exactly_and_then_rounds_and_saturates_once():
    block = SummingBus(5, term=Format(8, 2), line=Format(6, 0))
    rows = [[1, 1, 1, 1, 2], [-1, -1, -1, -1, -2], [127, 127, -128, -128, 7], [127] * 5, [-128] * 5]
    stimuli = [[(block.valid, 1), *zip(block.terms, row, strict=True)] for row in rows]
    assert block.latency == 3
    assert responses(block, stimuli, block.line, block.saturated) == [
        [2, -2, 1, 31, -32],
        [0, 0, 0, 1, 1],
    ]


@pytest.mark.parametrize("seed", [2, 3, 4, 5, 6, 10])
def test_every_sample_of_both_lines(seed):
    spec = random_spec(seed, "folthret", widest=3)
    if seed % 3 == 0:
        spec = spec.changed(hardware={"period": CarrierPlan.shortest_period(spec.carriers.count)})
    inputs, targets = random_samples(spec, 8, seed)
    with simulate(spec, stall=0.3) as core:
        bench = Scoreboard(core, FolthretModel(spec, record=True))
        core.transport.listen()
        bench.train(inputs, targets)
        bench.infer(inputs[:2])
        bench.burst(inputs[:5])
        bench.state()
        heard = core.transport.buses()
    assert {name for name, _ in heard} == {"zw", "r"}
    assert heard == [(name, list(samples)) for name, samples in bench.model.buses]


def test_those_nets_have_odd_and_even_carrier_counts():
    assert {
        random_spec(seed, "folthret", widest=3).carriers.count % 2 for seed in [2, 3, 4, 5, 6, 10]
    } == {0, 1}


def test_all_layers_share_zw_at_once():
    spec = Spec.create(2, 1, network={"hidden": [3]}, hardware={"architecture": "folthret"})
    oracle = Oracle(spec)
    oracle.infer(random_samples(spec, 1)[0])
    first, second = (
        spec.carriers.waves @ spec.formats.zw.real(np.array(zw, dtype=float))
        for _, zw in oracle.buses
    )
    assert np.allclose(first[:3], second[:3], atol=0.01)
    assert abs(first[3]) < 0.01 < abs(second[3])


def pool(elements=17):
    learning = {"eta": 0.5, "init_width": 1}
    return Spec.create(
        2,
        1,
        network={"hidden": [4]},
        learning=learning,
        hardware={"architecture": "folthret", "elements": elements},
    )


def test_a_small_pool_takes_any_kind_of_unit():
    spec = pool(9)
    others = [
        Spec.create(
            1, 2, network={"hidden": [1, 1], "activation": ["relu", "unipolar"], "output": "linear"}
        ),
        Spec.create(4, 3, network={"hidden": []}, learning={"loss": "cross_entropy"}),
    ]
    with simulate(spec, stall=0.3) as core:
        for net in [spec, *map(spec.rewired, others)]:
            core.rewire(net, initial_state(net))
            bench = Scoreboard(core, model(net))
            bench.clear_counters()
            bench.train(*random_samples(net, 4))
            bench.burst(random_samples(net, 4)[0])
            bench.counters()
            bench.state()


@pytest.mark.slow
def test_one_compiled_pool_learns_three_nets():
    xor = pool(19)
    iris = load_dataset(BUNDLED["iris"], 0)

    def learn(net, inputs, targets, epochs):
        core.rewire(net, initial_state(net))
        bench = Scoreboard(core, model(net))
        bench.epochs(inputs, targets, epochs, 0)
        bench.state()
        return bench

    with simulate(xor, "verilator") as core:
        inputs, targets = parity_samples(xor)
        assert np.array_equal(
            np.sign(learn(xor, inputs, targets, 1500).infer(inputs)), np.sign(targets)
        )
        for hidden in ([8], [5, 4]):
            net = xor.rewired(
                Spec.create(
                    4, 3, network={"hidden": hidden}, learning={"eta": 0.25, "init_width": 2}
                )
            )
            words = net.formats.signal.words
            bench = learn(
                net,
                words(iris.encoding.scale(iris.train_x)),
                words(iris.encoding.targets(iris.train_y, 0.4)),
                100,
            )
            outputs = bench.infer(words(iris.encoding.scale(iris.test_x)))
            assert np.mean(outputs.argmax(axis=1) == iris.test_y) >= 0.9


def test_a_pool_refuses_what_it_cannot_be():
    with pytest.raises(FolthretError, match=r"needs 20 elements .* the pool has 17"):
        pool().rewired(Spec.create(4, 3, network={"hidden": [11]}))
    with pytest.raises(FolthretError, match=r"tables fix network\.k"):
        pool().rewired(Spec.create(2, 1, network={"hidden": [2], "k": 0.75}))
    with pytest.raises(FolthretError, match="only a pool"):
        Spec.create(2, 1).rewired(pool())
