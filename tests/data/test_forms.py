"""Every form of a file gives the same arrays, or a message that names the cause."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from support.forms import BODY, FORMS, IRIS, OTHERS, X, Y, idx, npz

from folthret.data import BUNDLED, DataSettings, Table, load_dataset, make_dataset, read_table
from folthret.errors import FolthretError

FASHION = Path("/usr/share/datasets/fashion-mnist")


def bits(data):
    arrays = data.train_x, data.train_y, data.test_x, data.test_y
    return [(a.dtype, a.tobytes()) for a in (*arrays, data.encoding.offset, data.encoding.gain)]


CLEAN = bits(load_dataset(BUNDLED["iris"], 3))


@pytest.mark.parametrize("form", FORMS)
def test_text_forms_agree(write, form):
    data = load_dataset(DataSettings(write(FORMS[form]), "species"), 3)
    assert bits(data) == CLEAN
    assert data.encoding.labels == ("setosa", "versicolor", "virginica")


@pytest.mark.parametrize("name", OTHERS)
def test_other_formats_agree(write, name):
    content, target = OTHERS[name]
    assert bits(load_dataset(DataSettings(write(content, name), target), 3)) == CLEAN


def test_arrays_and_idx_agree(write):
    for x, y in ((X, Y), (X.astype(object), np.array(list("abc"))[Y]), (X.tolist(), Y * 1.0)):
        assert bits(make_dataset(Table.from_arrays(x, y), DataSettings(), 3)) == CLEAN
    write(gzip.compress(idx(Y.astype("u1"))), "a-labels-idx1-ubyte.gz")
    images = write(idx(X.reshape(-1, 2, 2).astype(">f8"), 0x0E), "a-images-idx3-ubyte")
    assert bits(load_dataset(DataSettings(images), 3)) == CLEAN


@pytest.mark.slow
def test_fashion_mnist_stays_bytes():
    train, test = (FASHION / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
    data = load_dataset(DataSettings(train, test_path=test), 0)
    assert (data.train_x.shape, data.train_x.dtype) == ((60000, 784), np.uint8)
    assert np.bincount(data.test_y).tolist() == [1000] * 10


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ('x,y\n"1,234.5",a\n"2,000",b\n−3,a\n', {}, [1234.5, 2000, -3]),
        ("x;y\n1.234,5;a\n2 000;b\n1,5e3;a\n", {}, [1234.5, 2000, 1500]),
        ("x;y\n1,234;a\n2;b\n", {"decimal": ","}, [1.234, 2]),
        ("x;y\n1.234;a\n2;b\n", {"decimal": ","}, [1234, 2]),
        ("x;y\n1,234;a\n0,125;b\n", {}, [1.234, 0.125]),
        ("x;w;y\n5,370;47,5;a\n1,250;3;b\n", {}, [5.37, 1.25]),
        ("x;y\n5,371;a\n47,5;b\n2;a\n", {}, [5.371, 47.5, 2]),
        ("x;w;y\n5.370;47,5;a\n950;3;b\n", {}, [5370, 950]),
        ("x,y\n1.234,a\n2,b\n", {}, [1.234, 2]),
        ('x,y\n1,5" pipe\n2,6" pipe\n', {}, [1, 2]),
        ("x   y\n 1  a\n 2  b\n", {"delimiter": " "}, [1, 2]),
        ("x,y\n1,NA\n-999,EU\n2,EU\n", {"missing": [-999]}, [1, 2]),
        ("x,y\n1,é\n2,b\n".encode("utf-16"), {"charset": "utf-16"}, [1, 2]),
        ("2019,y\n1,a\n2,b\n", {}, [1, 2]),
    ],
)
def test_numbers(load, text, settings, expected):
    assert load(text, **settings).train_x[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "has a header but no rows"),
        ('T\n\nx,y\n1,"a\nb"\n\n2,b\n3o,a\n', "line 8, column 'x': '3o' is not a number"),
        ("x,y\n5%,a\n6%,b\n5%,a\n", "line 2, column 'x': '5%' is not a number"),
        ('x,y\n1.5,a\n"1,234",b\n1.25,a\n', "line 3, column 'x': '1,234' is not a number"),
        ("x,y\n1,0\n2,1\n3,l\n", "line 4, column 'y': 'l' is not a number"),
        ("x,y\n1,a\n-inf,b\n", "line 3, column 'x': '-inf' is infinite"),
        ("x;y\n1,234;a\n2;b\n", "line 2, column 'x': '1,234' may have.*data.decimal"),
        ("x;y\n1.234;a\n2;b\n", "data.decimal"),
        ("x;y\n47,5;a\n5,370;b\n", "line 3, column 'x': '5,370' may have"),
        ("w;x;y\n47,5;950;a\n1;5,371;b\n", "line 3, column 'x': '5,371' may have"),
        ("w;x;y\n47,5;1.234;a\n1;2.345;b\n", "line 2, column 'x': '1.234' may have"),
        ("w;x;y\n47.5;950;a\n1;5.370;b\n", "line 3, column 'x': '5.370' may have"),
        ("x,X ,y\n1,2,a\n", "columns 1 and 2 are both named 'x'"),
        ("w,x,y\n1,2,a\n1,b\n1,2,b\n", "line 3 has 2 field.* table has 3"),
        ("w,x,y\n1,2,a\n1,2,3,b\n1,2,b\n", "line 3 has 4 field"),
        ("w,x,y\n1,2,3,b\n1,2,a\n1,2,b\n", "line 2 has 4 field"),
        ("w,x,y\n1,b\n1,2,a\n1,2,b\n", "line 2 has 2 field"),
        ('x,y\n1,a\n2,"b\n3,a\n', "line 3: a quote is opened"),
        ("x,y\nu,a\nx,y\nv,b\n", "line 3 repeats the header"),
        ("1,2,3o\n1,2,3\n1,2,4\n", "line 1 could be a header.*data.header"),
        ("x,y\n1,a\n2,a\n", "only one class, 'a'"),
        ("x,y\n1,a\n", "1 complete row.*too few"),
        ("y\n1\n2\n", "no column to learn from"),
        ("x,y\n\ufeff", "has a header but no rows"),
        ("x;y\n1,5;a\n2,5;b\n3.5;a\n", "line 4.*'3.5' is not a number with the decimal mark"),
        ("x,y\n1,é\n".encode("cp1252"), "not utf-8 text.*data.charset"),
    ],
)
def test_bad_text_is_refused(load, text, message):
    with pytest.raises(FolthretError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv.gz", gzip.compress(IRIS.encode())[:99], "cannot read"),
        ("a.npz", b"text", "cannot read"),
        ("a.npz", npz(x=np.array([{}, {}])), "not of objects"),
        ("a.npz", npz(q=X), "holds 'q' but no array x"),
        ("a.npz", npz(x=X, y=Y[1:]), "x has 150 rows but y has 149"),
        ("a.npz", npz(x=np.zeros((1, 20_001), "u1")), "limits are 20,000 columns"),
        ("a-images", idx(np.zeros((2, 2), "u1"))[:-1], "15 bytes where.* promises 16"),
        ("a-labels", idx(np.zeros(2, "u1")), "holds labels"),
        ("a.data", "2 1 1\n1\n0\n1\n", "4 numbers, but holds 3"),
        ("a.data", "1 1 1\n1\nx\n", "line 3: 'x' is not a number"),
        ("a.xlsx", b"PK", "Save the table as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused(write, name, content, message):
    with pytest.raises(FolthretError, match=message):
        read_table(write(content, name))


def test_near_names_are_suggested(write, load):
    with pytest.raises(FolthretError, match=r"no data file .*Did you mean .*iris\.csv"):
        read_table(write(IRIS, "iris.csv").with_name("irs.csv"))
    with pytest.raises(FolthretError, match=r"no column 'specie'.*Did you mean 'species'"):
        load(IRIS, "specie")
    with pytest.raises(FolthretError, match="no header, so its columns go by number, 1 to 5"):
        load(BODY, "species")


def test_the_size_limit_counts_unpacked_bytes(write, monkeypatch):
    monkeypatch.setattr("folthret.data.read.MAX_BYTES", 1 << 20)
    with pytest.raises(FolthretError, match="more than 1 MiB"):
        read_table(write(gzip.compress(b"0,1\n" * 300_000), "a.csv.gz"))
