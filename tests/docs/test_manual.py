"""The manual's commands and samples, run as a reader would type them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import write_fruit

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_samples(page, folder, programs=Path(sys.executable).parent, edit=str):
    path = os.pathsep.join([str(programs), os.environ["PATH"]])
    environment = {key: value for key, value in os.environ.items() if "PYTEST" not in key}
    printed = ""
    for language, code in samples(page):
        command = ["sh", "-ec", edit(code)] if language == "sh" else ["python", "-c", code]
        done = subprocess.run(
            command, cwd=folder, env=environment | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, (code, done.stdout[-2000:], done.stderr[-2000:])
        printed += done.stdout
    return printed


@pytest.mark.slow
def test_the_readme_in_a_fresh_clone(tmp_path):
    clone = tmp_path / "folthret"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    write_fruit(clone / "fruit.csv")
    # `make test` is what runs this suite, so here it only lists its steps.
    printed = run_samples(
        ROOT / "README.md",
        clone,
        clone / ".venv/bin",
        lambda code: code.replace("make test", "make -n test"),
    )
    accuracies = re.findall(r"([\d.]+)% (?:on|of) [\d,]+ held-out", printed)
    assert len(accuracies) == 2
    assert min(map(float, accuracies)) >= 90
    assert printed.count(" 0 mismatches") == 2


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    assert " 0 mismatches" in run_samples(ROOT / "docs/tutorial.md", tmp_path)
    assert (tmp_path / "board/top.bin").stat().st_size > 100_000
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 181


def test_the_python_page(tmp_path):
    assert "['mixed']" in run_samples(ROOT / "docs/python.md", tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
