"""The fixed-point equations in Python's unbounded integers: slow, plain and unable to overflow."""

import numpy as np

from folthret.spec import MOMENTUM_FRAC, Counters, Kind, Learner, State, initial_state


def exact(words):
    return np.asarray(words).astype(object)


def rounded(words, shift):
    """words / 2^shift to nearest, ties away from zero."""
    if shift <= 0:
        return words << -shift
    return np.sign(words) * ((abs(words) + (1 << (shift - 1))) >> shift)


def dithered(words, shift, zw):
    """floor(words / 2^shift + d), for a d between 0 and 1 that the last period of ZW decides."""
    if shift <= 0:
        return words << -shift
    d = int(f"{sum(abs(zw)) % 256:08b}"[::-1], 2)
    return (words + (2 * d + 1) * 2**shift // 512) >> shift


def power_of_two(word):
    top = abs(word).bit_length() - 1
    return word and np.sign(word) * (2 << top if 2 * abs(word) >= 3 << top else 1 << top)


class Oracle(Learner):
    """Both architectures. `buses` collects a Folthret's ("zw" or "r", samples) for each period."""

    def __init__(self, spec):
        self.spec, self.controls, self.buses = spec, spec.controls, []
        self.load(initial_state(spec))
        self.clear_counters()

    def load(self, state):
        self.w, self.v = [list(map(exact, part)) for part in (state.weights, state.momentum)]

    def state(self):
        return State(*(tuple(m.astype(np.int32) for m in part) for part in (self.w, self.v)))

    def set_controls(self, controls):
        self.controls = controls

    def counters(self):
        return Counters(self.steps, self.error_sum, self.worst, self.saturations)

    def clear_counters(self):
        self.steps = self.error_sum = self.worst = self.saturations = 0

    def clip(self, words, to):
        self.saturations += sum(not to.low <= word <= to.high for word in words.flat)
        return np.minimum(np.maximum(words, to.low), to.high)

    def narrow(self, words, frac, to):
        return self.clip(rounded(words, frac - to.frac), to)

    def operand(self, n):
        return self.w[n] >> (self.spec.formats.weight.bits - self.spec.formats.operand.bits)

    def driven(self, signals):
        return exact([*signals, self.spec.drive_word])

    def band(self, n):
        layer = self.spec.layers[n]
        return exact(self.spec.carriers.words[layer.first_unit :][: layer.units])

    def activate(self, n, u):
        """The outputs, what is compared with a target, and the slopes."""
        spec, t, kind = self.spec, self.spec.transfer, self.spec.layers[n].kind
        index = np.minimum(abs(rounded(u, spec.sum.frac - t.index.frac)), t.index.high).astype(int)
        sigmoid = np.sign(u) * exact(t.values[index]) + t.centres[kind]
        if kind.is_sigmoid:
            y, slope = sigmoid, exact(t.slopes[index])
        else:
            live = exact((u > 0) | (kind == Kind.LINEAR)) * 1
            shift = spec.sum.frac + t.gain_frac - spec.formats.signal.frac
            y = rounded(u * live * t.gain_mantissa, shift) + t.centres[kind]
            y, slope = self.clip(y, spec.formats.signal), live * t.unit_slope
        if n == len(spec.layers) - 1 and spec.learning.loss == "cross_entropy":
            return y, sigmoid, exact([t.unit_slope] * len(y))
        return y, y, slope

    def send(self, senders):
        """One period of ZW, from the signals of some layers."""
        f = self.spec.formats
        total = sum(z @ self.operand(n) for n, z in senders.items())
        zw = self.zw = self.narrow(total, f.signal.frac + f.operand.frac, f.zw)
        self.buses.append(("zw", list(zw)))
        return zw

    def forward(self, sample):
        xs, slopes, y = {}, [], sample
        for n in range(len(self.w)):
            xs[n] = self.driven(y)
            u = self.band(n) @ self.send(xs) if self.spec.is_folthret else self.operand(n) @ xs[n]
            y, compared, slope = self.activate(n, u)
            slopes.append(slope)
        return xs, slopes, y, compared

    def steps_of(self, n, x):
        eta, mu = self.controls.eta if n else self.controls.eta_input, self.controls.mu
        eta_shift, mu_shift = self.spec.step_shifts
        weights = rounded(x[:-1] * eta.mantissa, eta.shift + eta_shift)
        bias = rounded(x[-1:] * mu.mantissa, mu.shift + mu_shift)
        return self.clip(np.concatenate([weights, bias]), self.spec.formats.step)

    def update(self, n, x, feedback):
        spec, step = self.spec, self.steps_of(n, x)
        if spec.hardware.update == "shift":
            feedback = exact([int(power_of_two(word)) for word in feedback])
        product = np.outer(step, feedback) if spec.is_folthret else np.outer(feedback, step)
        kept = np.sign(self.v[n]) * (abs(self.v[n]) * self.controls.momentum >> MOMENTUM_FRAC)
        self.v[n] = self.clip(kept + rounded(product, spec.update_shift), spec.formats.momentum)
        self.w[n] = self.clip(self.w[n] + self.v[n], spec.formats.weight)

    def learn(self, sample, target):
        spec, f = self.spec, self.spec.formats
        xs, slopes, y, compared = self.forward(sample)
        error, frac = target - compared, f.signal.frac
        self.steps += 1
        self.error_sum += sum(abs(error))
        self.worst = max(self.worst, *abs(error))
        for n in reversed(range(len(self.w))):
            product = self.narrow(error, frac, f.error) * slopes[n]
            feedback = self.narrow(product, f.error.frac + f.slope.frac, f.delta)
            if spec.is_folthret:
                sent = feedback @ self.band(n)
                shift = f.delta.frac + spec.carriers.format.frac - f.r.frac
                feedback = self.clip(dithered(sent, shift, self.zw), f.r)
                self.buses.append(("r", list(feedback)))
            back = self.operand(n) if spec.is_folthret else self.operand(n).T
            error, frac = back[:-1] @ feedback, spec.error_sum.frac
            if not self.controls.frozen >> n & 1:
                self.update(n, xs[n], feedback)
        return y

    def rows(self, outputs):
        return np.array(outputs, dtype=np.int32).reshape(-1, self.spec.outputs)

    def train(self, inputs, targets):
        return self.rows(
            [self.learn(*row) for row in zip(exact(inputs), exact(targets), strict=True)]
        )

    def infer(self, inputs):
        return self.rows([self.forward(row)[2] for row in exact(inputs)])

    def burst(self, inputs):
        """A Folthret's pipelined inference: in period t, layer n sends sample t - 2n."""
        if not self.spec.is_folthret:
            return self.infer(inputs)
        depth, signals = len(self.w), {(0, s): row for s, row in enumerate(exact(inputs))}
        for period in range(len(inputs) + 2 * (depth - 1)):
            busy = {n: period - 2 * n for n in range(depth) if 0 <= period - 2 * n < len(inputs)}
            if busy:
                zw = self.send({n: self.driven(signals[n, s]) for n, s in busy.items()})
            for n, s in busy.items():
                signals[n + 1, s] = self.activate(n, self.band(n) @ zw)[0]
        return self.rows([signals[depth, s] for s in range(len(inputs))])
