"""What the exported test sends, and what the model answers. No row of the user's data is in it."""

import json

import numpy as np

from folthret.pymodel import model
from folthret.spec import Spec, State
from folthret.spec.registers import registers_of

TRAINING_FRAMES = 8
INFERENCE_FRAMES = 3


def vectors(spec: Spec, state: State, patience: int) -> str:
    """The JSON file that `selftest.py` reads. `patience` is the cycles after which it gives up."""
    random, signal = np.random.default_rng(0), spec.formats.signal
    inputs = signal.words(random.uniform(-0.5, 0.5, (TRAINING_FRAMES, spec.inputs)) * spec.input_k)
    centred = random.uniform(-0.4, 0.4, (TRAINING_FRAMES, spec.outputs)) * spec.network.k
    targets = signal.words(centred + spec.output_centre)
    asked = inputs[:INFERENCE_FRAMES]
    learner = model(spec)
    learner.load(state)
    content = {
        "id": spec.core_id,
        "bus": spec.hardware.bus,
        "patience": patience,
        "registers": {register.name: register.address for register in registers_of(spec)},
        "inference_frames": asked.tolist(),
        "results_before": learner.infer(asked).tolist(),
        "training_frames": np.hstack([inputs, targets]).tolist(),
        "training_results": learner.train(inputs, targets).tolist(),
        "results_after": learner.infer(asked).tolist(),
        "final_state": learner.state().words().tolist(),
    }
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
