"""The backends that `--on` names. Each is imported only when it is used."""

from collections.abc import Callable
from functools import partial

from folthret.errors import FolthretError
from folthret.spec import Learner, Spec, State
from folthret.spec.validation import suggest

SIMULATORS = ("amaranth", "icarus", "verilator")


def _model(spec: Spec, state: State, port: str | None) -> Learner:
    from folthret.pymodel import FloatModel, model

    learner = FloatModel(spec) if state.is_real else model(spec)
    learner.load(state)
    return learner


def _simulator(name: str, spec: Spec, state: State, port: str | None) -> Learner:
    from folthret.sim import simulate

    return simulate(spec, name, state=state)


def _board(spec: Spec, state: State, port: str | None) -> Learner:
    from folthret.host.board import connect

    assert port is not None
    return connect(spec, state, port)


#: Each opens a learner that holds the given state.
BACKENDS: dict[str, Callable[[Spec, State, str | None], Learner]] = {
    "float": _model,
    "model": _model,
    **{name: partial(_simulator, name) for name in SIMULATORS},
    "board": _board,
}


def check_backend(name: str, port: str | None = None) -> None:
    """Refuse an unknown backend, or a port that it lacks or would ignore."""
    if name not in BACKENDS:
        raise FolthretError(f"unknown backend {name}; {suggest(name, list(BACKENDS))}")
    if port is not None and name != "board":
        raise FolthretError("--port is for a board; add --on board")
    if port is None and name == "board":
        raise FolthretError("--on board needs --port, such as --port /dev/ttyUSB1")


def open_learner(name: str, spec: Spec, state: State, port: str | None = None) -> Learner:
    """A learner that holds `state`. On "float" and "model", the state's type picks the model."""
    check_backend(name, port)
    return BACKENDS[name](spec, state, port)
