"""Drills for the two streams."""

import numpy as np

from folthret.sim import extremes
from folthret.sim.drills.rig import Rig
from folthret.sim.simulation import frame_ends
from folthret.spec.registers import REGISTERS


def send_bad_frames(rig: Rig) -> None:
    """Frames of the wrong length are counted, and leave no mark on the good one behind them."""
    spec, core = rig.spec, rig.core
    rig.bench.clear_counters()
    for learn, clear in ((False, rig.bench.clear_counters), (True, rig.reset)):
        core.write("learn", learn)
        good = rig.frames(1, learn)
        right = good.size
        lengths = {1, spec.inputs, right - 1, right + 1, right + spec.outputs, 2 * right}
        lengths -= {0, right}
        lasts = np.concatenate([frame_ends(1, n) for n in [*sorted(lengths), right]])
        noise = extremes.words(rig.random, spec.formats.signal, (1, sum(lengths)))
        rig.compare(rig.send(np.hstack([noise, good]), lasts, results=1), good)
        rig.expect("the counter dropped", core.read("dropped"), len(lengths))
        rig.bench.counters()
        clear()
        rig.expect("the counter dropped", core.read("dropped"), 0)


def fill_the_queue(rig: Rig) -> None:
    """Stall the results until the core backs up, and change `learn` with frames under way."""
    core, stall = rig.core, int(6 * rig.timing.train_cycles)
    for length in (1, 2, 7) if rig.spec.is_folthret else ():
        frames = rig.frames(length, learn=False)
        core.write("learn", 0)
        core.write("burst", len(frames))
        got = rig.send(frames, frame_ends(*frames.shape), len(frames), stall)
        rig.match(got, rig.bench.model.burst(frames))
    for learn in (True, False):
        core.write("learn", learn)
        rig.stream(rig.frames(7, learn), first_pause=stall)
        # A frame keeps the `learn` of its first word.
        before, after = rig.frames(2, learn), rig.frames(2, not learn)
        words = np.append(before, after)
        lasts = np.append(frame_ends(*before.shape), frame_ends(*after.shape))
        cut = before.shape[1] + 1
        rig.send(words[:cut], lasts[:cut])
        core.write("learn", not learn)
        rig.compare(rig.send(words[cut:], lasts[cut:], results=4), before, after)
    rig.bench.counters()
    # This makes the next rewind start from the middle of the state.
    rig.pins.read(REGISTERS["state"].address, min(rig.spec.state_words // 2 + 1, 499))
    rig.bench.state()
