"""How well a Folthret's stored waveforms keep to their own carriers."""

import numpy as np

from folthret.spec import Spec, State


def out_of_band(spec: Spec, state: State) -> tuple[float, ...]:
    """For each layer, the share of its waveforms' energy that is off the carriers of its units."""
    state.check_words(spec)
    shares = []
    for layer, words in zip(spec.layers, state.weights, strict=True):
        waves, carriers = words.astype(np.float64), spec.band(layer)
        stray = waves - waves @ carriers.T @ carriers
        shares.append(float(np.sum(stray**2) / np.sum(waves**2)) if waves.any() else 0.0)
    return tuple(shares)
