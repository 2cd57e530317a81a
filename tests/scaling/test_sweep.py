import csv
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.commands import PROGRAM, command, fields, refusal, write_fruit

import folthret
from folthret.workflows.sweep import parse_vary

QUICK = ["sweep", "iris", "--vary", "network.hidden=[4],[6,3]", "--vary", "learning.eta=0.1,0.5"]
QUICK += ["--trials", "3", "--steps", "300"]
#: Long enough to be caught in the middle.
LONG = ["sweep", "parity8", "--vary", "network.k=1,3", "--trials", "20", "--steps", "200000"]


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def stopped(how):
    """Start the long sweep, and stop it once it has done some trials."""
    words = [*PROGRAM, *LONG, "--jobs", "2"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        journal = Path("parity8-sweep.journal")
        while not (journal.exists() and journal.read_bytes().count(b"\n") > 3):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children()
        # A terminal sends Ctrl-C to the workers too.
        for each in [*workers * (how == signal.SIGINT), process]:
            each.send_signal(how)
        # Every worker holds this pipe, so it ends only once none is left.
        errors = process.communicate(timeout=60)[1]
        return process.returncode, errors


def test_values_may_be_lists_and_bare_words():
    texts = [
        "a=[8],[16, 8],[]",
        "b=relu,bipolar",
        'c="x,y",z2',
        "d=0.5",
        'e=relu,["relu","linear"]',
    ]
    assert parse_vary(texts) == {
        "a": [[8], [16, 8], []],
        "b": ["relu", "bipolar"],
        "c": ["x,y", "z2"],
        "d": [0.5],
        "e": ["relu", ["relu", "linear"]],
    }


def test_each_row_is_the_training_run_of_its_settings_and_seed(here):
    result = fields(*QUICK, "--set", "learning.seed=7")
    rows = table("iris-sweep.csv")
    assert [row["seed"] for row in rows] == ["7", "8", "9"] * 4
    assert [cell["network.hidden"] for cell in result["cells"]] == [[4], [4], [6, 3], [6, 3]]
    settings = {"network.hidden": [6, 3], "learning.eta": 0.1, "learning.seed": 8}
    alone = folthret.train("iris", settings=settings, steps=300)
    assert (rows[7]["network.hidden"], rows[7]["state_sha256"]) == ("[6, 3]", alone.state_sha256)
    assert float(rows[7]["test_accuracy"]) == alone.test_accuracy
    assert Path("iris-sweep.png").read_bytes().startswith(b"\x89PNG")
    assert not Path("iris-sweep.journal").exists()


def test_one_core_and_two_give_the_same_table_and_the_first_is_kept(here):
    fields(*QUICK, "--jobs", 1)
    fields(*QUICK, "--jobs", 2)
    assert Path("iris-sweep.csv").read_bytes() == Path("iris-sweep-2.csv").read_bytes()


def test_a_failing_trial_is_a_row():
    settings = {"formats.weight_frac": 22}
    result = folthret.sweep("xor", {"learning.init_width": [1, 8]}, trials=2, settings=settings)
    assert [cell["failed"] for cell in result.cells] == [0, 2]
    assert [row["seed"] for row in result.rows] == [0, 1, 0, 1]
    assert "beyond their format" in result.rows[3]["problem"]
    settings = {"network.activation": "linear", "network.output": "linear"}
    result = folthret.sweep("iris", {"learning.eta": [50]}, settings=settings, backend="float")
    assert "diverged" in result.rows[0]["problem"]
    assert "5 of 5 trials failed" in result.notes[-1]


def test_the_seeds_of_a_checkpoint_order_its_rows():
    net = folthret.train("iris", steps=100).checkpoint
    result = folthret.sweep(net, {"learning.eta": [0.1]}, trials=3, steps=50)
    assert len({row["state_sha256"] for row in result.rows}) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vary", "learning.etta=1,2"], "did you mean eta"),
        (["--vary", "learning.eta=0.1,-1"], "learning.eta is -1"),
        (["--vary", "learning.seed=1,x"], "learning.seed is 'x'"),
        (["--vary", "learning.eta=1,1"], "same value twice"),
        (["--vary", "learning.eta"], "--vary takes KEY=A,B,C"),
        (["--vary", "network.k=1", "--vary", "network.k=2"], "twice"),
        (["--trials", "0"], "trials is 0"),
        (["--jobs", "0"], "jobs is 0"),
        (["--on", "icarus"], "float or model"),
        (["-o", "table.txt"], "must end in .csv"),
    ],
)
def test_bad_input_is_refused_before_any_work(here, options, message):
    assert message in refusal("sweep", "iris", *options)
    assert not list(here.iterdir())


def test_a_users_files_are_safe(here):
    write_fruit("fruit.csv")
    Path("mine.journal").write_text("Dear diary")
    words = ["sweep", "fruit.csv", "--target", "fruit"]
    assert "is an input" in refusal(*words, "-o", "fruit.csv", "--force")
    assert "did not write it" in refusal(*words, "-o", "mine.csv")
    assert Path("mine.journal").read_text() == "Dear diary"


@pytest.mark.slow
def test_a_killed_sweep_resumes_to_the_same_table(here):
    assert stopped(signal.SIGKILL)[0] == -signal.SIGKILL
    journal = Path("parity8-sweep.journal")
    journal.write_bytes(journal.read_bytes() + b'[39, {"seed": 1')
    assert "other settings or data" in refusal(*LONG, "--set", "learning.eta=0.3")
    assert 3 <= fields(*LONG)["resumed"] < 40
    fields(*LONG, "-o", "whole.csv")
    assert Path("parity8-sweep.csv").read_bytes() == Path("whole.csv").read_bytes()


@pytest.mark.slow
def test_ctrl_c_says_how_to_resume(here):
    status, errors = stopped(signal.SIGINT)
    assert status == 130
    assert "Traceback" not in errors
    assert "the same command resumes from parity8-sweep.journal" in errors
    assert fields(*LONG, "--steps", 10, "--force")["resumed"] == 0


@pytest.fixture
def cluster(tmp_path_factory):
    """A client of a scheduler with two workers, all on loopback and in a folder of their own."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", "scheduler.json"]
    roles = [["scheduler", "--port", "0"], *2 * [["worker", "--no-nanny", "--nthreads", "1"]]]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], cwd=folder)
        for role in roles
    ]
    try:
        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            sockets = [s for each in processes for s in psutil.Process(each.pid).net_connections()]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_table_without_the_data_file(here, cluster):
    write_fruit("fruit.csv")
    words = ["sweep", "fruit.csv", "--target", "fruit", *QUICK[2:]]
    fields(*words, "-o", "near.csv")
    fields(*words, "-o", "far.csv", "--scheduler", cluster.scheduler.address)
    assert Path("far.csv").read_bytes() == Path("near.csv").read_bytes()
    counts = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(counts.values()) == 12


def test_reproduce_a_corner_of_the_experiment(here):
    result = fields("reproduce", "--k", "3,5", "--widths", "1", "--trials", 3)
    assert [(cell["k"], cell["converged"]) for cell in result["cells"]] == [(3, 3), (5, 3)]
    assert set(result["cells"][0]) == {"k", "init_width", "trials", "converged", "mean_epochs"}
    assert [row["k"] for row in table("parity-model.csv")] == ["3", "5"]
    assert "best W  1 at k = 3" in command("reproduce", "--k=3", "--widths=1", "--trials=1").stdout


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["float", "model"])
def test_the_papers_ranges_converge(backend):
    """Of 100 trials: in 50, chance moves a count by four, and float has 41 at k = 5, W = 1.5."""
    least = {3: {1: 90, 1.5: 90, 2: 90}, 5: {0.5: 60, 1: 84, 1.5: 84}}
    for k, widths in least.items():
        result = folthret.reproduce(backend=backend, scales=[k], widths=[*widths], trials=100)
        for cell in result.cells:
            assert cell["converged"] >= widths[cell["init_width"]], cell
