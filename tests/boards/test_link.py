"""The host against the board's Verilog, over real pseudo-terminals."""

import json
import os
import signal
import subprocess
from contextlib import closing

import numpy as np
import pytest
from support.commands import PROGRAM, fields, refusal
from support.line import line_to, noise
from support.nets import random_samples, random_spec

from folthret import pymodel, sim
from folthret.boards.design import JobMemory
from folthret.boards.virtual import VirtualBoard
from folthret.errors import FolthretError
from folthret.host import jobs
from folthret.host.board import connect
from folthret.host.link import Link
from folthret.host.protocol import ESCAPE, FLAG, Kind, Request
from folthret.spec import Spec, initial_state
from folthret.spec.registers import REGISTERS
from folthret.workflows.source import open_source

SHORT = ("iris", "--set", "learning.epochs=12")


@pytest.fixture(scope="module")
def board():
    with VirtualBoard(open_source("iris").project().start.spec, None, JobMemory(3, 512)) as board:
        yield board


def attached(board, port=None, **options):
    return connect(board.spec, initial_state(board.spec), port or board.port, **options)


def model_of(spec):
    model = pymodel.model(spec)
    model.load(initial_state(spec))
    return model


def outcome(*words):
    found = fields("train", *words)
    return [found[name] for name in ("state_sha256", "steps", "converged_epoch", "saturations")]


def test_training_ends_with_the_models_state_every_time(board, here):
    wanted = outcome(*SHORT)
    assert wanted[1] == 12 * 112
    for _ in range(2):
        assert outcome(*SHORT, "--on", "board", "--port", board.port) == wanted


def test_training_and_prediction_survive_a_noisy_line(board, here):
    wanted = outcome(*SHORT, "-o", "net")
    (here / "rows.csv").write_bytes(open_source("iris").inputs[0].read_bytes())
    fields("predict", "net", "rows.csv", "-o", "model.csv")
    with line_to(board.port, noise(0.01, 1), noise(0.01, 2)) as line:
        on_board = ("--on", "board", "--port", line.port)
        assert outcome(*SHORT, *on_board) == wanted
        fields("predict", "net", "rows.csv", "-o", "board.csv", *on_board)
    assert (here / "board.csv").read_text() == (here / "model.csv").read_text()


def test_extreme_words_and_rates_cross_the_link(board):
    with attached(board) as driver:
        assert sim.provoke(sim.Scoreboard(driver, model_of(board.spec))) >= 32


def test_epochs_replay_on_the_board_and_stop_as_the_model_does(board):
    samples = random_samples(board.spec, 2)
    worst = [each.worst_error for each in model_of(board.spec).epochs(*samples, 400, 0)]
    # An error that equals the tolerance does not stop training; one just below it does.
    for tolerance in (0, min(worst[:9]), min(worst[:9]) + 0.5, 1e12):
        model = model_of(board.spec)
        with attached(board) as driver:
            wanted = model.epochs(*samples, 400, tolerance)
            assert driver.epochs(*samples, 400, tolerance) == wanted
            sim.Scoreboard(driver, model).state()
    assert len(wanted) == 1


def test_the_trainer_asks_for_whole_epochs_of_a_set_that_replays(board, here, monkeypatch):
    monkeypatch.setattr("folthret.workflows.training.pacing._PIECE_SECONDS", 0)
    monkeypatch.setattr("folthret.host.board.BoardDriver.train", None)
    assert outcome(*SHORT, "--on", "board", "--port", board.port) == outcome(*SHORT)


def test_a_set_is_uploaded_once(board):
    samples = random_samples(board.spec, 100)
    with attached(board) as driver:
        link = driver.transport.link
        driver.epochs(*samples, 1, 0)
        before = link.sent_bytes
        driver.epochs(*samples, 1, 0)
        assert link.sent_bytes - before < 2 * 100 * 7 / 2


def test_replay_keeps_the_core_at_its_full_rate(board):
    samples = random_samples(board.spec, 150)
    with sim.simulate(board.spec, "amaranth") as core:
        core.train(*(rows[:8] for rows in samples))
    with attached(board) as driver:
        driver.epochs(*samples, 1, 0)
        before = board.busy_cycles
        driver.epochs(*samples, 4, 0)
    assert (board.busy_cycles - before) / 600 == pytest.approx(core.cycles_per_sample, rel=0.03)


def test_a_set_too_large_for_the_memory_streams(board):
    samples, model = random_samples(board.spec, board.replay_rows + 1), model_of(board.spec)
    with attached(board) as driver:
        assert driver.least_steps(board.replay_rows) == board.replay_rows
        assert not driver.replays(board.replay_rows + 1)
        assert driver.epochs(*samples, 2, 0) == model.epochs(*samples, 2, 0)
        fitting = [rows[:-1] for rows in samples]
        assert driver.epochs(*fitting, 30, 0) == model.epochs(*fitting, 30, 0)
        sim.Scoreboard(driver, model).state()


def test_requests_that_arrive_twice_are_applied_once(board):
    def doubled(data):
        return data + bytes([FLAG]) * 600 + data

    with line_to(board.port) as line, attached(board, line.port) as driver:
        bench = sim.Scoreboard(driver, model_of(board.spec))
        line.to_board = doubled
        bench.train(*random_samples(board.spec, 3))
        assert bench.counters().steps == 3
        bench.state()


def test_words_that_all_need_escapes_get_through(board):
    words = np.full(150, FLAG << 8 | ESCAPE)
    with attached(board) as driver:
        driver.transport.write(REGISTERS["frozen"].address, words)
        assert (driver.transport.read(REGISTERS["frozen"].address, 500) == words[0]).all()


def test_frames_shrink_on_a_noisy_line(board):
    random = np.random.default_rng(0)
    with line_to(board.port, noise(0.005, 3), noise(0.005, 4)) as line:
        with closing(Link(line.port)) as link:
            for _ in range(8):
                link.run(np.concatenate([jobs.STOP, random.integers(1 << 16, size=1500)]), 0)
            # Full-sized frames would take some 200 times the cells' bytes.
            assert link.retries > 50
            assert link.sent_bytes < 4.5 * 8 * 3000


def test_a_new_host_takes_over_from_one_that_died_in_a_job(board):
    samples = random_samples(board.spec, 150)
    with attached(board) as driver:
        driver.epochs(*samples, 1, 0)
        link = driver.transport.link
        again = Request(Kind.RUN, link.cells - 250, 25, link._sequence)
        assert link._insist(again).busy
        link._port.write(bytes([FLAG]) + again.frame(0)[:5])
    with attached(board) as driver:
        bench = sim.Scoreboard(driver, model_of(board.spec))
        bench.train(*samples)
        assert bench.counters().steps == 150
        bench.state()


def test_a_core_for_another_net_is_refused(board, here):
    message = refusal("train", "xor", "--on", "board", "--port", board.port)
    assert "the core was built for another net" in message


@pytest.mark.slow
def test_a_board_that_is_reset_in_a_run_is_noticed(board):
    with VirtualBoard(board.spec, None, board.memory) as fresh, attached(board) as driver:
        driver.transport.link._port.port = fresh.port
        with pytest.raises(FolthretError, match="was reset or programmed during the run"):
            driver.counters()
        assert fresh.busy_cycles == 0


def test_a_silent_board_times_out(board):
    with line_to(board.port) as line:
        with attached(board, line.port, patience_seconds=1) as driver:
            line.to_host = lambda _: b""
            with pytest.raises(FolthretError, match=f"on {line.port} did not answer for 1 s"):
                driver.counters()
        with pytest.raises(FolthretError, match=r"did not answer for 0\.2 s.*folthret build"):
            Link(line.port, 0.2)


def test_a_core_that_stands_still_times_out(board):
    with attached(board, patience_seconds=1) as driver:
        with pytest.raises(FolthretError, match="has stood still for 1 s"):
            driver.transport.stream(np.zeros((1, 2), np.int32), 3)


def test_a_port_that_is_missing_or_taken_is_named(board, here):
    assert "--on board needs --port" in refusal("train", "xor", "--on", "board")
    message = refusal("train", "xor", "--on", "board", "--port", here / "no such")
    assert "no such: No such file or directory" in message
    with attached(board), pytest.raises(FolthretError, match="another program is using it"):
        Link(board.port)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        random_spec(8),
        random_spec(3, "folthret", widest=3),
        Spec.create(300, 2, network={"hidden": [2]}),
    ],
    ids=["wide words", "folthret", "long frames"],
)
def test_other_cores_behind_the_link(spec):
    with VirtualBoard(spec, None, JobMemory(8, 256)) as board, attached(board) as driver:
        model = model_of(spec)
        bench = sim.Scoreboard(driver, model)
        sim.provoke(bench)
        samples = random_samples(spec, 5)
        assert driver.epochs(*samples, 3, 0) == model.epochs(*samples, 3, 0)
        # More than one job's worth.
        bench.burst(random_samples(spec, 4000 // spec.inputs)[0])
        bench.state()


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_virtual_board_command_serves_until_it_is_stopped(number, here):
    command = [*PROGRAM, "virtual-board", "xor", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            port = json.loads(process.stdout.readline())["port"]
            assert outcome("xor", "--on", "board", "--port", port) == outcome("xor")
        finally:
            process.send_signal(number)
        rest, errors = process.communicate(timeout=30)
    assert (process.returncode, rest, errors.count(b"\n")) == (0, b"", 1)
    assert not os.path.exists(port)
