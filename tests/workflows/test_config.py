import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import write_fruit

import folthret
from folthret.config import KEYS, merged, parse_assignment, read_config
from folthret.config_writer import config_text
from folthret.errors import FolthretError
from folthret.workflows.source import open_source

GOOD = '[data]\npath = "fruit.csv"\ntarget = "fruit"\n\n[network]\nhidden = [3, 2]\nk = 2\n'
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_fruit(tmp_path_factory.mktemp("config") / "fruit.csv").parent


def spec_of(folder, content):
    (folder / "net.toml").write_bytes(content)
    return open_source(folder / "net.toml").project().start.spec


@pytest.mark.parametrize("content", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n")])
def test_data_is_found_beside_the_file_however_it_was_saved(folder, content):
    spec = spec_of(folder, content.encode())
    assert (spec.sizes[1:], spec.network.k) == ((3, 2, 1), 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "hiden = 4", r"net.toml: unknown setting network.hiden; did you mean hidden\?"),
        (GOOD + "eta = 1", r"did you mean learning.eta\?"),
        (GOOD + "[lerning]", r"unknown section \[lerning\]; did you mean learning\?"),
        ("eta = 1\n" + GOOD, r"eta has no section; did you mean learning.eta\?"),
        ("network = 3", "network is a section"),
        (GOOD + "gain = 'big'", "network.gain is 'big'; it must be a number"),
        (GOOD + "output = linear", "not valid TOML.*line 8.*Text needs quotes"),
        ('[data]\npath = "C:\\Users\\me.csv"', "single quotes"),
        ("[network]\nk = 2", "names no data"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda text: text[-20:],
)
def test_faults_are_named(folder, content, message):
    with pytest.raises(FolthretError, match=message):
        spec_of(folder, content.encode())


def test_utf16_is_named(folder):
    with pytest.raises(FolthretError, match="save it as UTF-8"):
        spec_of(folder, GOOD.encode("utf-16"))


@pytest.mark.parametrize(
    ("text", "value"),
    [("4", 4), ("[8, 4]", [8, 4]), ("relu", "relu"), ('"a=b"', "a=b"), ("1e-2", 0.01)],
)
def test_set_takes_toml_or_a_bare_word(text, value):
    assert parse_assignment(f"network.k={text}") == ("network.k", value)


def test_later_settings_win_and_none_unsets():
    config = merged({"learning": {"eta": 1, "mu": 2}}, {"learning.eta": 3, "learning.mu": None})
    assert config["learning"] == {"eta": 3}


@seeded
@given(st.lists(st.text(), min_size=1, max_size=3))
def test_any_text_is_written_as_text(names):
    config = merged({"data.target": names[0], "data.ignore": tuple(names)})
    written = tomllib.loads(config_text(config, Path()))
    assert written["data"] == {"target": names[0], "ignore": names}


def test_init_writes_the_net_that_the_data_gives(here):
    data = write_fruit(here / 'größe "1" #.csv')
    options = {"target": "fruit", "settings": {"network.k": 3, "data.ignore": ["price"]}}
    path = folthret.init(data, output="deep/er/net.toml", **options).path
    assert Path(read_config(path)["data"]["path"]).samefile(data)
    from_config, from_data = (
        folthret.train(path, steps=90),
        folthret.train(data, steps=90, **options),
    )
    assert from_config.checkpoint.to_bytes() == from_data.checkpoint.to_bytes()


@seeded
@given(st.integers(0, len(GOOD)), st.integers(0, 6), st.binary(max_size=4))
def test_damaged_files_are_read_or_refused(folder, at, cut, added):
    with suppress(FolthretError):
        assert spec_of(folder, GOOD[:at].encode() + added + GOOD[at + cut :].encode()).inputs > 0


scalars = (
    st.booleans() | st.integers(-3, 40) | st.floats() | st.text("ak1\0", max_size=3) | st.dates()
)


@settings(seeded, max_examples=400)
@given(
    st.sampled_from([f"{title}.{key}" for title, keys in KEYS.items() for key in keys]),
    scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.just("a"), scalars),
    st.booleans(),
)
def test_any_value_for_any_key_is_taken_or_refused(key, value, stored):
    source = open_source("xor").project().start if stored else "xor"
    with suppress(FolthretError):
        start = open_source(source, settings={key: value}).project().start
        start.state.check_words(start.spec)
