"""Column roles, splits and settings."""

from dataclasses import replace

import numpy as np
import pytest

from folthret.data import BUNDLED, DataSettings, Table, load_dataset, make_dataset, read_table
from folthret.errors import FolthretError


@pytest.mark.parametrize(("name", "bits"), [("xor", 2), ("parity8", 8)])
def test_truth_tables_count_up_at_half_amplitude(name, bits):
    data = load_dataset(BUNDLED[name], 5)
    rows = np.array([[int(bit) for bit in f"{n:0{bits}b}"] for n in range(2**bits)])
    assert np.array_equal(data.encoding.scale(data.train_x), rows - 0.5)
    assert np.array_equal(data.train_y, rows.sum(axis=1) % 2)
    assert (data.encoding.output_count, data.test_x.shape) == (1, (0, bits))


def test_digits_are_bytes_and_classes():
    data = load_dataset(BUNDLED["digits"], 0)
    assert (data.train_x.shape, data.train_x.dtype) == ((1348, 64), np.uint8)
    assert data.encoding.labels == tuple("0123456789")
    assert data.encoding.gain[0] == 1 / 16  # A corner pixel that is always zero.


def test_split_is_seeded_stratified_and_fitted_on_training_rows():
    x = np.arange(101.0) ** 2
    table = Table.from_arrays(x, [0] * 80 + [1] * 20 + [2])
    first, again, other = (make_dataset(table, DataSettings(), seed) for seed in (1, 1, 2))
    assert np.array_equal(first.train_x, again.train_x)
    assert set(first.test_x.flat) != set(other.test_x.flat)
    assert np.bincount(first.test_y, minlength=3).tolist() == [20, 5, 0]
    assert sorted([*first.train_x.flat, *first.test_x.flat]) == x.tolist()
    assert np.array_equal(first.train_y > 0, first.train_x[:, 0] >= 80**2)
    assert first.train_x[:, 0].tolist() != sorted(first.train_x.flat)
    assert first.encoding.offset[0] == first.train_x.mean()
    assert first.encoding.gain[0] == 1 / np.ptp(first.train_x)


def test_identifiers_free_text_and_missing_values_are_reported(load):
    rows = [f"{9 - i},K{i}x,a remark {i // 2},,{i % 3},{'uv'[i % 2]},{i % 2}" for i in range(240)]
    text = "\n".join(["userId,key,remark,spare,x,kind,y", *rows, "99,Kz,ok,,NA,w,1"])
    data = load(text)
    assert data.encoding.input_names == ("x", "kind=u", "kind=v")
    assert data.dropped_rows == 1
    assert "Dropped 1 of 241 rows" in data.notes[0]
    assert "1 in 'x'" in data.notes[0]
    assert [note.split("'")[1] for note in data.notes[1:]] == ["userId", "key", "remark", "spare"]
    forced = load(text, ignore="kind", categorical=["X"])
    assert forced.encoding.input_names == ("x=0", "x=1", "x=2")


@pytest.mark.parametrize(
    ("values", "settings", "labels"),
    [
        ("10 9 10 9 -1 -1", {}, ("-1", "9", "10")),
        ("TRUE false True True", {}, ("false", "True")),
        ("AA Aa aa aa", {}, ("AA", "Aa", "aa")),
        ("cat CAT cat", {"categorical": "y"}, ("CAT", "cat")),
        ("+ - + -", {}, ("+", "-")),
        ("none mild none", {}, ("mild", "none")),
        ("0.5 1.5 0.5 1.5", {}, None),
        ("100 250 310 420", {}, None),
        ("0 1 0 1", {"task": "regress"}, None),
        ("0 1 0 1", {"target": ["y"]}, None),
        ("1 2 3more", {"task": "classify"}, ("1", "2", "3more")),
    ],
)
def test_task_and_labels(load, values, settings, labels):
    text = "x,y\n" + "".join(f"{i}.5,{value}\n" for i, value in enumerate(values.split()))
    data = load(text, **settings)
    assert (data.encoding.labels, data.dropped_rows) == (labels, 0)


def test_labels_from_arrays_read_naturally():
    for y, labels in (([3.0, 4.0], ("3", "4")), ([True, False], ("False", "True"))):
        data = make_dataset(Table.from_arrays([[0.5], [1.5]], y), DataSettings(), 0)
        assert data.encoding.labels == labels


def test_a_stored_encoding_is_reused(load):
    stored = load("a,b,y\n1,10,u\n2,20,v\n3,30,w\n").encoding
    for text in ("Y,B,extra,A\nw,50,0,5\nw,60,0,6\n", "5,50,w\n6,60,w\n"):
        data = load(text, None, stored)
        assert data.encoding is stored
        assert (data.train_x.tolist(), data.train_y.tolist()) == ([[5, 50], [6, 60]], [2, 2])
    with pytest.raises(FolthretError, match=r"line 3.*'z' is not one of the net's classes"):
        load("a,b,y\n1,1,u\n1,1,z\n", None, stored)
    with pytest.raises(FolthretError, match=r"line 3.*'1x' is not a number"):
        load("a,b,y\n1,1,u\n1,1x,u\n", None, stored)


def test_a_test_file_is_held_out_whole(load, write):
    test = write("k,y\nv,b\nnew,a\nu,a\n", "test.csv")
    data = load("k,y\nu,a\nv,b\nu,a\n", test_path=test, test_fraction=0.5)
    assert (len(data.train_y), data.test_y.tolist(), data.dropped_rows) == (3, [1, 0], 1)
    assert "categories that the net does not know" in data.notes[0]


def test_one_table_serves_different_settings():
    settings = BUNDLED["iris"]
    table = read_table(settings.path)
    assert make_dataset(table, settings, 0).encoding.input_count == 4
    assert make_dataset(table, replace(settings, ignore=(1,)), 0).encoding.input_count == 3


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("path", 3),
        ("target", []),
        ("target", 1.5),
        ("test_fraction", 1),
        ("test_fraction", "0.2"),
        ("test_fraction", float("nan")),
        ("task", "cluster"),
        ("ignore", [True]),
        ("shuffle", "no"),
        ("decimal", ";"),
        ("delimiter", "ab"),
        ("header", 1),
        ("charset", "hex"),
    ],
)
def test_bad_settings_name_their_key(key, value):
    with pytest.raises(FolthretError, match=rf"data\.{key} must be"):
        DataSettings(**{key: value})
