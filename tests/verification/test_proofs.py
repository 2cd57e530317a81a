"""Each proof holds, can reach its goal, and has a counterexample once the design is broken."""

import re

import pytest

from verification.proofs import PROOFS

pytestmark = pytest.mark.slow

NO_TIES = r"& \(!\w+\[\d+\] \| \(\|\w+\[\d+:0\]\)\)", "", "ties go upward"
NO_CLIPPING = r"(assign \w*(v|delta|y0|sample)_over = ).*;", r"\g<1>1'b0;", "it wraps"
NO_DITHER = r"\{dither, 1'b1\}", "{8'd128, 1'b1}", "R is not dithered"
EVERY_FRAME = r"(assign fits = ).*;", r"\g<1>1'b1;", "a bad frame gives a result"
LOST = r"(assign frame_complete = .*);", r"\1 & !frame_learn;", "a sample is lost"
IMPATIENT = r"(s_axil_rvalid <= .*?)!s_axil_rready", r"\g<1>1'b0", "read data does not wait"
RESTLESS = r"(assign r_en = ).*;", r"\g<1>1'b1;", "a result does not wait"
NO_UPDATE = r"(    update <= ).*pending;", r"\g<1>1'b0;", "a pass uses the old weights"
NO_CREDIT = r"(assign go = .*)has_activations", r"\g<1>1'b1", "an activation is read early"
NO_HOLD = r"storing <= access_store_weight", "storing <= 1'b0", "a sample overtakes a store"
SHORT = (
    r"(reg signed \[)(\d+)(:0\] accumulator)",
    lambda found: f"{found[1]}{int(found[2]) - 1}{found[3]}",
    "the accumulator is a bit short",
)
CARRY = r"(error_sum <= )(error_sum \+ size)", r"\1(\2) & 48'hffffffff", "the carry is lost"

#: By the longest start of a proof's name.
BREAKS = {
    "narrowing": [NO_TIES, NO_CLIPPING],
    "delta": [NO_TIES],
    "update": [NO_CLIPPING],
    "dither": [NO_DITHER, NO_CLIPPING],
    "counters": [CARRY],
    "accumulators": [SHORT],
    "handshakes-lanes": [IMPATIENT],
    "handshakes-folthret": [RESTLESS],
    "frames-lanes": [EVERY_FRAME],
    "frames-folthret": [LOST],
    "hazards-lanes-1-1": [NO_UPDATE],
    "hazards-lanes-1-1-1": [NO_CREDIT],
    "hazards-folthret": [NO_HOLD],
}


@pytest.mark.parametrize("name", PROOFS)
def test_the_proof_holds_and_is_not_vacuous(name):
    question = PROOFS[name].question()
    assert question.holds()
    assert question.reaches_goal()


@pytest.mark.parametrize("name", PROOFS)
def test_the_proof_fails_on_a_broken_design(name):
    proof = PROOFS[name]
    breaks = BREAKS[max(filter(name.startswith, BREAKS), key=len)]
    for pattern, replacement, what in breaks:
        broken, places = re.subn(pattern, replacement, proof.verilog)
        assert places, f"no place to break it so that {what}"
        assert proof.question(broken).has_counterexample(), what
