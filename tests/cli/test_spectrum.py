from pathlib import Path

import numpy as np
from support.commands import fields

import folthret
from folthret.spec import initial_weights


def test_the_spectra_are_the_sums_and_errors_of_the_units():
    result = folthret.spectrum("xor")
    spec = result.spec
    first, second = initial_weights(spec).weights
    hidden = first @ [-0.5, -0.5, 1]
    output = second @ [*np.tanh(hidden / 2) / 2, 1]
    assert np.allclose(spec.carriers.waves @ result.zw, [*hidden, *output], atol=0.01)
    from_output, from_hidden = (np.abs(spec.carriers.waves @ each) > 2e-4 for each in result.r)
    assert from_output.tolist() == [False] * 4 + [True]
    assert from_hidden[:4].any()
    assert not from_hidden[4]


def test_the_command_draws_it(here):
    assert fields("spectrum", "xor", "-o", "lines.png")["files"] == {"picture": "lines.png"}
    assert Path("lines.png").read_bytes().startswith(b"\x89PNG")
