"""Every word format of a net, derived from its scale, its rates and the user's pins."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from folthret.spec.fixed import Format, ceil_log2

if TYPE_CHECKING:
    from folthret.spec.net import Spec


@dataclass(frozen=True)
class Formats:
    """The formats, in the order in which a sample meets them.

    Spans are proportional to the powers of k in the scaling law, so that for k = 2^s only the
    binary points move.
    """

    #: Inputs, activations and targets.
    signal: Format
    #: Weights and biases; in a Folthret, the samples of a stored waveform.
    weight: Format
    #: The top bits of a weight, which reach the multiplier.
    operand: Format
    #: f'(u).
    slope: Format
    #: target - y, or Σ w δ.
    error: Format
    delta: Format
    #: η x, or μ times the bias drive.
    step: Format
    #: The last change of a weight. It has the weight's binary point.
    momentum: Format
    #: Folthret only: the forward line ZW and the backward line R.
    zw: Format
    r: Format

    @classmethod
    def derive(cls, spec: "Spec") -> "Formats":
        pins, net = spec.pins, spec.network
        k, gain, rates = net.k, net.gain, spec.rates
        waveforms = spec.is_folthret
        multiplier_bits = 18 if waveforms else 16
        rectified = any(not layer.kind.is_sigmoid for layer in spec.layers[:-1])
        entropy = spec.learning.loss == "cross_entropy"
        logits = entropy and net.output == "linear"
        steep = entropy or net.output == "linear"

        widest_k = max(k, spec.input_k)
        reach = (16 if rectified or logits else 2) * widest_k + abs(net.offset)
        signal = Format.holding(pins.signal_bits or 16, reach, pins.signal_frac)

        # A waveform is a sum of weights, so it peaks above any one of them.
        weight_span = max(16 * gain / min(k, spec.input_k), 3 * spec.widest_initial_weight)
        weight_span *= 2 if waveforms else 1
        weight_bits = pins.weight_bits or (28 if waveforms else 24)
        weight = Format.holding(weight_bits, weight_span, pins.weight_frac)
        operand_bits = min(weight.bits, pins.operand_bits or max(multiplier_bits, signal.bits))

        delta_bits = pins.delta_bits or max(16, signal.bits)
        delta_span = (4 if rectified else 2 if steep else 1) * k**2 / gain
        delta = Format.holding(delta_bits, delta_span, pins.delta_frac)

        # The largest step of a signal of ordinary size. The format leaves room to raise the rates
        # eightfold at run time, and a net that does not learn at all still gets a format.
        bias_step = rates.mu * spec.drive * spec.bias_unit**-2
        step_size = max(rates.eta * k, rates.eta_input * spec.input_k, bias_step)
        step_size = step_size or gain**2 / k**3
        step = Format.holding(pins.step_bits or max(16, signal.bits), 8 * step_size, pins.step_frac)

        # Momentum builds up to 1 / (1 - α) updates, and δ stays far inside its span. A waveform
        # needs more room, because clipping it would spill energy into other units' carriers.
        run_up = step_size * delta_span / (1 - rates.momentum) / (2 if waveforms else 8)
        momentum_bits = min(weight.bits, max(4, weight.frac + 1 + ceil_log2(run_up)))

        bus_bits = pins.bus_bits or max(multiplier_bits, signal.bits)
        return cls(
            signal=signal,
            weight=weight,
            operand=Format(operand_bits, weight.frac - (weight.bits - operand_bits)),
            slope=Format.holding(signal.bits, 2 * k / gain),
            error=Format.holding(delta_bits, 4 * k, pins.error_frac),
            delta=delta,
            step=step,
            momentum=Format(min(weight.bits, pins.momentum_bits or momentum_bits), weight.frac),
            zw=Format.holding(bus_bits, 128 * gain, pins.bus_frac),
            r=Format.holding(bus_bits, delta.span),
        )

    def as_pins(self) -> dict[str, int]:
        """The `[formats]` settings that fix these formats, whatever the net and its rates."""
        pinned = {"signal": self.signal, "weight": self.weight, "delta": self.delta}
        pinned |= {"step": self.step, "bus": self.zw}
        pins = {f"{name}_bits": each.bits for name, each in pinned.items()}
        pins |= {f"{name}_frac": each.frac for name, each in pinned.items()}
        return pins | {
            "momentum_bits": self.momentum.bits,
            "operand_bits": self.operand.bits,
            "error_frac": self.error.frac,
        }
