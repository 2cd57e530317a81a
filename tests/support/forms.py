"""The iris data in the forms in which people save it."""

import gzip
import io
import struct
from pathlib import Path

import numpy as np

from folthret.data import BUNDLED

IRIS = Path(BUNDLED["iris"].path).read_text()
HEADER, BODY = IRIS.split("\n", 1)
X = np.loadtxt(io.StringIO(BODY), delimiter=",", usecols=range(4))
Y = np.repeat([0, 1, 2], 50)
GERMAN = IRIS.replace(",", ";").replace(".", ",")


def each_line(change, text=IRIS):
    return "".join(change(line) + "\n" for line in text.splitlines())


def npz(**arrays):
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()


def idx(array, code=0x08):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def fann(x, y):
    lines = [" ".join(map(str, part)) for pair in zip(x, y, strict=True) for part in pair]
    return f"{len(x)} {x.shape[1]} {y.shape[1]}\n" + "\n".join(lines)


FORMS = {
    "tabs": IRIS.replace(",", "\t"),
    "semicolons": IRIS.replace(",", ";"),
    "decimal commas": GERMAN,
    "quoted decimal commas": each_line(lambda s: '"' + s.replace(";", '","') + '"', GERMAN),
    "byte-order mark and CRLF": "\ufeff" + IRIS.replace("\n", "\r\n"),
    "CR": IRIS.replace("\n", "\r"),
    "spaces before quotes": each_line(lambda s: '"' + s.replace(",", '", "') + '"'),
    "blank rows": "\n" + each_line(lambda s: s + "\n\n,,,,\n  "),
    "title": "Iris, by Fisher\n\n" + IRIS,
    "padded title": "Iris;;;;\nYear;1936;;;\n;;;;\n" + GERMAN,
    "stray case and spaces": HEADER.upper().replace(",", " , ") + "\n" + BODY,
    "trailing delimiters": each_line(lambda s: s + ",,"),
    "trailing delimiters below the header": HEADER + "\n" + each_line(lambda s: s + ",", BODY),
    "NA rows": IRIS + "NA,1,1,1,setosa\n1,?,1,-,setosa\n1,1,1,1,\n",
    "index column": "," + HEADER + "".join(f"\n{i},{s}" for i, s in enumerate(BODY.split())),
    "totals": IRIS + "876.5,458.6,563.7,179.9,Total\n",
    "other spellings": IRIS.replace("setosa", "Setosa.", 1),
}


OTHERS = {
    "headerless.csv": (BODY, 5),
    "headerless titled.csv": ("Iris\n" + GERMAN.split("\n", 1)[1], -1),
    "iris.csv.gz": (gzip.compress(IRIS.encode()), "species"),
    "iris.npz": (npz(X=X, y=Y), None),
    "one-hot.npz": (npz(x=np.asfortranarray(X), y=np.eye(3)[Y]), None),
    "classes.data": (fann(X, Y[:, None]), None),
    "one-hot.data": (fann(X, np.eye(3)[Y]), None),
    "bipolar.train": (fann(X, 2 * np.eye(3)[Y] - 1), None),
}
