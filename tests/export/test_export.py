"""The folder that `folthret verilog` writes."""

import html
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt
from support.commands import PROGRAM, fields, refusal, write_fruit
from support.exports import KINDS, tiny_net

import folthret
from folthret import hdl
from folthret.data import Encoding
from folthret.export import companions, register_page
from folthret.spec import State

pytestmark = pytest.mark.usefixtures("here")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def own_test(files):
    """Run an export's test from another folder, in a Python that cannot import folthret."""
    Path("bare").mkdir(exist_ok=True)
    Path("bare/folthret.py").write_text("raise ImportError")
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(Path("bare").resolve())}
    command = [sys.executable, files["test"]]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "net",
    [
        tiny_net(*KINDS[1]),
        tiny_net(*KINDS[2], inputs=1),
        pytest.param(tiny_net(*KINDS[0], formats={"signal_bits": 20}), marks=pytest.mark.slow),
        pytest.param(tiny_net(*KINDS[3], elements=9), marks=pytest.mark.slow),
    ],
)
def test_its_own_test_passes(net):
    done = own_test(folthret.verilog(net, "r t l ü").files)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASS=1 FAIL=0" in done.stdout


@pytest.mark.parametrize(
    "key",
    [
        "training_results",
        *(pytest.param(key, marks=pytest.mark.slow) for key in ("results_before", "results_after")),
    ],
)
def test_its_own_test_fails_on_a_changed_vector(key):
    files = folthret.verilog(tiny_net(), "rtl").files
    vectors = json.loads(files["vectors"].read_text())
    vectors[key][2][1] ^= 1
    files["vectors"].write_text(json.dumps(vectors))
    done = own_test(files)
    assert done.returncode == 1
    assert f"{key}[2][1] is" in done.stdout


def test_its_own_test_fails_on_the_last_bit_of_a_weight():
    net = tiny_net()
    files, words = folthret.verilog(net, "rtl").files, net.state.words()
    words[4] ^= 1
    files["verilog"].write_text(hdl.verilog(net.spec, State.from_words(net.spec, words)))
    done = own_test(files)
    assert done.returncode == 1
    assert "final_state[4] is" in done.stdout


def test_it_is_the_same_anywhere_and_holds_no_paths(here):
    for folder, seed in (("one", "1"), ("other/place", "2")):
        Path(folder).mkdir(parents=True)
        data = write_fruit(here / folder / "fruit.csv")
        command = [*PROGRAM, "verilog", data, "--target", "fruit", "-o", here / folder / "rtl"]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    written = contents("one/rtl")
    assert written == contents("other/place/rtl")
    for private in (here.name, "fruit.csv", Path(folthret.__file__).parent, sys.prefix):
        assert not any(os.fsencode(private) in text for text in written.values())


def test_it_depends_on_no_row():
    net = folthret.load_net(write_fruit("fruit.csv"), target="fruit").checkpoint
    assert companions(net) == companions(replace(net, dataset=None))


def test_two_cores_share_a_folder_and_nothing_is_written_if_one_file_is_the_users():
    first = fields("verilog", "xor", "-o", "rtl")["files"]
    Path("rtl/no.h").write_text("mine")
    before, words = contents("rtl"), ("verilog", "xor", "-o", "rtl", "--set", "hardware.name=no")
    assert "no.h exists" in refusal(*words)
    assert contents("rtl") == before
    second = fields(*words, "--force")["files"]
    assert len({*first.values(), *second.values()}) == 14
    core = yaml.safe_load(Path(second["fusesoc"]).read_text())
    assert core["targets"]["default"]["toplevel"] == "no"
    assert core["filesets"]["rtl"]["files"] == ["no.v"]


@pytest.mark.parametrize("name", ["xor", "small", "logic", "register"])
def test_a_keyword_is_no_name(name):
    message = refusal("verilog", "xor", "-o", "rtl", "--set", f"hardware.name={name}")
    assert f"hardware.name is '{name}'" in message
    assert "not a keyword of Verilog, SystemVerilog or C" in message


def table_rows(sheet):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(sheet)
    rows = re.findall(r"<tr>(.*?)</tr>", page, re.DOTALL)
    return [re.findall(r"<td>(.*?)</td>", row, re.DOTALL) for row in rows]


def test_names_stay_text_in_the_data_sheet():
    names = ["a|b", "<b>x</b>", "two\nlines", "[x](y)", "*`_q_`*", "&amp;", "\\|", "尺", "{{ 1 }}"]
    net = tiny_net(encoding=Encoding.numeric(names, 2.5, 0.125, labels=names))
    rows = table_rows(companions(net)["data_sheet"])
    for n, name in enumerate(names):
        text = html.escape(name, quote=False)
        assert [str(n), text, "2.5", "0.125"] in rows
        assert [str(n), text] in rows


def test_the_data_sheet_gives_this_cores_figures():
    net = tiny_net(bus="wishbone")
    rows, timing = table_rows(companions(net)["data_sheet"]), hdl.timing(net.spec)
    assert ["<code>wb_adr</code>", "in", "7"] in rows
    assert ["<code>m_axis_tdata</code>", "out", "16"] in rows
    assert ["signal", "14", "12", "±2"] in rows
    assert ["<code>momentum</code>", "0.90625", "0.90625", "<code>0x001D</code>"] in rows
    assert ["For each training sample", f"{timing.train_cycles:g}"] in rows
    assert not any("<code>burst</code>" in row for row in rows)


def test_the_register_page_is_current():
    page = Path(__file__).parents[2] / "docs/registers.md"
    renew = "run: python -m folthret.export > docs/registers.md"
    assert page.read_text(encoding="utf-8") == register_page(), renew
