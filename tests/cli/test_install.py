"""The package as users get it: from a wheel or a git URL, far from the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
FOLDERS = ("hdl", "pymodel", "sim", "boards")


def output(*words, cwd=None):
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tracked(folder):
    return output("git", "ls-files", "-z", cwd=folder).split("\0")[:-1]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The tracked files as they are now, committed afresh."""
    copy = tmp_path_factory.mktemp("repository")
    for name in tracked(ROOT):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    output("git", "init", cwd=copy)
    output("git", "add", ".", cwd=copy)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    output("git", *author, "commit", "--no-gpg-sign", "-m", "Copy", cwd=copy)
    return copy


def assert_runs_the_main_job(requirement, folder):
    """Install into a new environment, which borrows only the dependencies from this one."""
    python = folder / "env/bin/python"
    output(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    output(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = output(python, "-c", "import folthret.sim; print(folthret.sim.__file__)", cwd=folder)
    assert Path(where).is_relative_to(packages)
    job = (folder / "env/bin/folthret", "run", "iris", "--steps", "560", "--json")
    result = json.loads(output(*job, cwd=folder))
    assert (result["backend"], result["mismatches"]) == ("icarus", 0)
    assert result["test_accuracy"] >= 0.9


def test_the_wheel_holds_every_file_and_runs(repository, tmp_path):
    # With no flags, `build` makes the wheel from the sdist, and so checks both.
    output(sys.executable, "-m", "build", "--outdir", tmp_path, repository)
    (wheel,) = tmp_path.glob("*.whl")
    names = [name for name in tracked(repository) if not (repository / name).is_symlink()]
    expected = {name.removeprefix("src/") for name in names if name.startswith("src/")}
    expected |= {f"folthret/{name}" for name in names if name.split("/")[0] in FOLDERS}
    assert {n for n in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in n} == expected
    assert_runs_the_main_job(wheel, tmp_path)


def test_a_git_url_installs_and_runs(repository, tmp_path):
    assert_runs_the_main_job(f"git+{repository.as_uri()}", tmp_path)
