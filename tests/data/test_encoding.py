"""Encodings, and the CSV that results are written to."""

import csv
import json

import numpy as np
import pytest

from folthret.data import Encoding, Table, read_table, write_csv
from folthret.errors import FolthretError

MIXED = "size,colour,y\n1,red,a\n2,blue,b\n6,red,c\n"


def test_features_match_by_name_and_keep_every_row(load, write):
    encoding = load(MIXED).encoding
    text = " COLOUR ,note,Size\nRed,x,4\nblue,x,\ngreen,x,1\nred,x,big\nred,x,inf\nblue,x,2.5\n"
    x, reasons = encoding.features(read_table(write(text)))
    assert x[[0, 5]].tolist() == [[4, 0, 1], [2.5, 1, 0]]
    assert reasons == (
        None,
        "missing value in size",
        "'green' is an unknown category in colour",
        "'big' is not a finite number in size",
        "'inf' is not a finite number in size",
        None,
    )
    assert np.isfinite(x).all()
    with pytest.raises(FolthretError, match=r"no column 'colour'.*Did you mean 'color'"):
        encoding.features(read_table(write("size,color\n1,red\n")))


def test_columns_without_names_go_by_place(load, write):
    encoding = load("a,1,2\nb,3,4\n", target=1).encoding
    for text in ("7,8\n", "a,7,8\n", "p,q\n7,8\n"):
        assert encoding.features(read_table(write(text)))[0].tolist() == [[7, 8]]
    with pytest.raises(FolthretError, match="has 4 columns, but the net takes 2"):
        encoding.features(Table.from_arrays(np.ones((1, 4))))


def test_class_targets_and_decoding():
    two, three = (Encoding.numeric(["x"], labels=range(n)) for n in (2, 3))
    assert two.targets([0, 1], 0.4).tolist() == [[-0.4], [0.4]]
    assert two.decode([[-0.1], [0.1]]).tolist() == [0, 1]
    assert three.targets([2], 0.5).tolist() == [[-0.5, -0.5, 0.5]]
    assert three.decode([[-0.3, -0.1, -0.2]]).tolist() == [1]
    wide = Encoding.numeric(["x"], labels="ab", output_per_class=True)
    assert wide.targets([0], 0.5).tolist() == [[0.5, -0.5]]


def test_regression_spans_the_range_and_comes_back(load):
    data = load("x,u,v\n1,10,7\n2,30,7\n4,15,7\n", target=["u", "v"])
    targets = data.encoding.targets(data.train_y, 0.5)
    np.testing.assert_allclose(targets, [[-0.4, 0], [0.4, 0], [-0.2, 0]])
    np.testing.assert_allclose(data.encoding.decode(targets), [[10, 7], [30, 7], [15, 7]])


def test_maps_compose():
    base = Encoding.numeric(["a", "b"], [1, 2], [2, 4])
    encoding = base.mapped([[1, 1], [0, 2], [3, 0]], [1, 0, 0]).mapped([[1, 10, 100]], [5])
    assert encoding.input_count == 1
    assert encoding.scale([[2, 4]]).tolist() == [[11 + 160 + 600 + 5]]


def test_json_round_trip_is_exact(load):
    for encoding in (
        load(MIXED).encoding.mapped(np.eye(3) / 3, [0.1, 0.2, 0.3]),
        load(MIXED, target="size").encoding,
    ):
        back = Encoding.from_json(json.loads(json.dumps(encoding.to_json())))
        assert back == encoding
        assert back.gain.tobytes() == encoding.gain.tobytes()


@pytest.mark.parametrize(
    "change",
    [
        {"gain": [1.0]},
        {"gain": [1, "2", 3]},
        {"offset": [0, float("nan"), 0]},
        {"labels": ["a", "a"]},
        {"labels": None},
        {"matrix": [[1, 2, 3], [1]]},
        {"shift": [1]},
        {"columns": [{"name": 1, "categories": None}]},
        {"columns": "size"},
        {"extra": 1},
    ],
)
def test_malformed_json_is_refused(load, change):
    with pytest.raises(FolthretError, match="encoding is not valid"):
        Encoding.from_json({**load(MIXED).encoding.to_json(), **change})


def test_written_text_stays_text(tmp_path):
    path = tmp_path / "résultat 1.csv"
    cells = ["=1+1", "-A1", " @x", "-1", "+2.5e-3", "-", -0.5, None, 'a,"é"', "a\r=1"]
    write_csv(path, ["+h"], [[cell] for cell in cells])
    with path.open(encoding="utf-8", newline="") as stream:
        back = [cell for (cell,) in csv.reader(stream)]
    assert back[:4] == ["'+h", "'=1+1", "'-A1", "' @x"]
    assert back[4:] == ["-1", "+2.5e-3", "-", "-0.5", "", 'a,"é"', "a\n=1"]
    path.write_text("mine")
    with pytest.raises(FolthretError, match="folthret did not write it"):
        write_csv(path, ["h"], [])
