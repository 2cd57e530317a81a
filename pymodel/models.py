"""The learners."""
# mypy: ignore-errors

import numpy as np

from folthret.pymodel.survey import SIGNALS, LayerSurvey, SignalUse
from folthret.spec import Counters, Kind, Learner, State, initial_state, initial_weights
from folthret.spec.learner import check_samples


def rounded(words, shift):
    if shift <= 0:
        return words << -shift
    return (words + (words >> 63) + (1 << min(shift, 62) - 1)) >> min(shift, 62)


class Model(Learner):
    real = False

    def __init__(self, spec, survey=False, record=False):
        self.spec, self.buses, self.record, self.surveyed = spec, [], record, survey
        self.controls, self.rates = spec.controls, spec.rates
        self.waves = spec.is_folthret and not self.real
        self.use = [{name: [0.0, 0, 0] for name in SIGNALS} for _ in spec.layers]
        self.lost = np.zeros((len(spec.layers), 2), int)
        self.dtype = np.float64 if self.real else np.int64
        self.out = np.float64 if self.real else np.int32
        if self.waves:
            words = spec.carriers.words.astype(np.int64)
            self.bands = [words[each.first_unit :][: each.units] for each in spec.layers]
        self.load(initial_weights(spec) if self.real else initial_state(spec))
        self.clear_counters()

    def load(self, state):
        if not self.real:
            state.check_words(self.spec)
        self.w = [m.astype(self.dtype) for m in state.weights]
        self.v = [m.astype(self.dtype) for m in state.momentum]

    def state(self):
        return State(*(tuple(m.astype(self.out) for m in part) for part in (self.w, self.v)))

    def set_controls(self, controls):
        self.controls, self.rates = controls, controls.rates

    def counters(self):
        kind = float if self.real else int
        return Counters(self.steps, kind(self.error_sum), kind(self.worst), self.saturations)

    def clear_counters(self):
        self.steps = self.error_sum = self.worst = self.saturations = 0

    def survey(self):
        return tuple(
            LayerSurvey({name: SignalUse(*each) for name, each in use.items()}, *map(int, lost))
            for use, lost in zip(self.use, self.lost, strict=True)
        )

    def see(self, n, name, values, lsb=1.0):
        if self.surveyed:
            use = self.use[n][name]
            use[:2] = max(use[0], float(abs(values).max() * lsb)), use[1] + values.size
        return values

    def train(self, inputs, targets):
        check_samples(self.spec, inputs, targets, real=self.real)
        rows = zip(np.asarray(inputs, self.dtype), np.asarray(targets, self.dtype), strict=True)
        return self.rows([self.learn(*row) for row in rows])

    def infer(self, inputs):
        check_samples(self.spec, inputs, real=self.real)
        return self.rows([self.forward(row)[2] for row in np.asarray(inputs, self.dtype)])

    def rows(self, outputs):
        return np.array(outputs, dtype=self.out).reshape(-1, self.spec.outputs)

    def count(self, error):
        self.steps += 1
        self.error_sum += abs(error).sum()
        self.worst = max(self.worst, abs(error).max())


class FloatModel(Model):
    real = True

    def forward(self, y):
        net, xs, slopes = self.spec.network, [], []
        for n, layer in enumerate(self.spec.layers):
            xs.append(self.see(n, "input", np.append(y, net.k if net.bias_drive == "k" else 1)))
            u = self.see(n, "sum", self.w[n] @ xs[n]) / net.gain
            f = np.tanh(u / 2) / 2
            centre = net.offset + net.k / 2 * (layer.kind == Kind.UNIPOLAR)
            live = (u > 0) | (layer.kind == Kind.LINEAR)
            y, slope = (f, 0.25 - f * f) if layer.kind.is_sigmoid else (u * live, live)
            compared = y = self.see(n, "activation", net.k * y + centre)
            if n == len(self.w) - 1 and self.spec.learning.loss == "cross_entropy":
                compared, slope = net.k * f + centre, 1
            slopes.append(slope * net.k / net.gain)
        return xs, slopes, y, compared

    def learn(self, sample, target):
        xs, slopes, y, compared = self.forward(sample)
        error, rates = target - compared, self.rates
        self.count(error)
        for n in reversed(range(len(xs))):
            delta = self.see(n, "delta", self.see(n, "error", error) * slopes[n])
            error = delta @ self.w[n][:, :-1]
            if not self.controls.frozen >> n & 1:
                step = xs[n] * (rates.eta if n else rates.eta_input)
                step[-1] = xs[n][-1] * rates.mu
                change = np.outer(delta, self.see(n, "step", step))
                self.v[n] = self.see(n, "momentum", rates.momentum * self.v[n] + change)
                self.w[n] = self.see(n, "weight", self.w[n] + self.v[n])
        return y


class FloatFolthret(FloatModel):
    pass


class LaneModel(Model):
    def clip(self, n, name, words, frac=None):
        to = getattr(self.spec.formats, "signal" if name == "activation" else name)
        words = self.see(n, name, words if frac is None else rounded(words, frac - to.frac), to.lsb)
        clipped = np.minimum(np.maximum(words, to.low), to.high)
        count = int(np.count_nonzero(clipped != words))
        self.saturations += count
        self.use[n][name][2] += count
        if self.record and name in ("zw", "r"):
            self.buses.append((name, clipped.tolist()))
        return clipped

    def operand(self, n):
        return self.w[n] >> (self.spec.formats.weight.bits - self.spec.formats.operand.bits)

    def activate(self, n, u):
        spec, t, kind = self.spec, self.spec.transfer, self.spec.layers[n].kind
        self.see(n, "sum", u, spec.sum.lsb)
        index = np.minimum(abs(rounded(u, spec.sum.frac - t.index.frac)), t.index.high)
        y = sigmoid = np.sign(u) * t.values[index] + t.centres[kind]
        slope = t.slopes[index]
        if not kind.is_sigmoid:
            live = ((u > 0) | (kind == Kind.LINEAR)) * 1
            shift = spec.sum.frac + t.gain_frac - spec.formats.signal.frac
            y = rounded(u * live * t.gain_mantissa, shift) + t.centres[kind]
            y, slope = self.clip(n, "activation", y), live * t.unit_slope
        if n == len(spec.layers) - 1 and spec.learning.loss == "cross_entropy":
            return y, sigmoid, t.unit_slope
        return y, y, slope

    def send(self, senders):
        f = self.spec.formats
        total = sum(z @ self.operand(n) for n, z in senders.items())
        return self.clip(max(senders), "zw", total, f.signal.frac + f.operand.frac)

    def forward(self, y):
        xs, slopes = {}, []
        for n in range(len(self.w)):
            xs[n] = np.append(y, self.spec.drive_word)
            u = self.bands[n] @ self.send(xs) if self.waves else self.operand(n) @ xs[n]
            y, compared, slope = self.activate(n, u)
            slopes.append(slope)
        return xs, slopes, y, compared

    def update(self, n, x, feedback):
        spec, c = self.spec, self.controls
        eta, (eta_shift, mu_shift) = c.eta if n else c.eta_input, spec.step_shifts
        step = rounded(x * eta.mantissa, eta.shift + eta_shift)
        step[-1] = rounded(x[-1] * c.mu.mantissa, c.mu.shift + mu_shift)
        step = self.clip(n, "step", step)
        if spec.hardware.update == "shift":
            top = np.int64(1) << np.frexp(abs(feedback))[1] >> 1
            feedback = np.sign(feedback) * np.where(2 * abs(feedback) >= 3 * top, 2 * top, top)
        product = np.outer(step, feedback) if self.waves else np.outer(feedback, step)
        kept = np.sign(self.v[n]) * (abs(self.v[n]) * c.momentum >> 5)
        self.v[n] = self.clip(n, "momentum", kept + rounded(product, spec.update_shift))
        self.w[n] = self.clip(n, "weight", self.w[n] + self.v[n])

    def learn(self, sample, target):
        spec, f = self.spec, self.spec.formats
        xs, slopes, y, compared = self.forward(sample)
        error, frac = target - compared, f.signal.frac
        self.count(error)
        for n in reversed(range(len(self.w))):
            product = self.clip(n, "error", error, frac) * slopes[n]
            feedback = self.clip(n, "delta", product, f.error.frac + f.slope.frac)
            if self.waves:
                frac = f.delta.frac + spec.carriers.format.frac
                feedback = self.clip(n, "r", feedback @ self.bands[n], frac)
            back = self.operand(n) if self.waves else self.operand(n).T
            error, frac = back[:-1] @ feedback, spec.error_sum.frac
            if not self.controls.frozen >> n & 1:
                self.update(n, xs[n], feedback)
        return y


class FolthretModel(LaneModel):
    def burst(self, inputs):
        check_samples(self.spec, inputs)
        depth, signals = len(self.w), {(0, s): row for s, row in enumerate(inputs.astype(int))}
        for period in range(len(inputs) + 2 * (depth - 1)):
            busy = {n: period - 2 * n for n in range(depth) if 0 <= period - 2 * n < len(inputs)}
            if busy:
                drive = self.spec.drive_word
                zw = self.send({n: np.append(signals[n, s], drive) for n, s in busy.items()})
            for n, s in busy.items():
                signals[n + 1, s] = self.activate(n, self.bands[n] @ zw)[0]
        return self.rows([signals[depth, s] for s in range(len(inputs))])


def model(spec, survey=False):
    return (FolthretModel if spec.is_folthret else LaneModel)(spec, survey)
