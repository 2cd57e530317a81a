"""A configuration written back as commented TOML."""

import os
from pathlib import Path

import tomlkit

from folthret.config import KEYS, PATH_KEYS, Config

_HEADING = "Rates and the initial width are given for k = 1. Whatever is left out is derived."
_COMMENTS = {
    "data.path": "relative to this file",
    "data.target": "the column to learn, or a list of them",
    "data.test_fraction": "the share of rows that is held out",
    "network.hidden": "units in each hidden layer",
    "network.activation": "bipolar | unipolar | relu | linear; one for all, or one a layer",
    "network.output": "bipolar | unipolar | linear",
    "network.k": "the scale of all signals; a power of two costs only shifts",
    "network.gain": "a unit gives k f(u / gain) + offset",
    "network.bias_drive": "one | k",
    "learning.eta": "the rate of the weights, and of the biases unless mu is set",
    "learning.mu": "the rate of the biases",
    "learning.momentum": "0 to 0.98; hardware rounds it to 32nds",
    "learning.init_width": "weights start within plus or minus this",
    "learning.scaling": "equivalent | uniform | none: how rates and width follow k",
    "learning.loss": "squared | cross_entropy",
    "learning.frozen": "weight layers that do not learn, counted from 1",
    "learning.tolerance": "stop when every error is below tolerance * k; 0 never stops early",
    "learning.seed": "draws the weights and splits the rows",
    "formats": "word lengths, such as signal_bits = 16 or weight_bits = 24",
    "hardware.architecture": "lanes | folthret",
    "hardware.lanes": "multiply-accumulate units; more are faster and give the same bits",
    "hardware.update": "multiply | shift",
    "hardware.bus": "axi-lite | wishbone",
    "hardware.name": "of the top module and its file",
}


def config_text(config: Config, folder: Path) -> str:
    """The TOML for a file in `folder`, to which its data paths are made relative."""
    lines = [f"# {_HEADING}"]
    for title, keys in KEYS.items():
        lines += ["", _commented(f"[{title}]", title)]
        for key in filter(config[title].__contains__, keys):
            value = config[title][key]
            if key in PATH_KEYS:
                value = _relative(Path(value).expanduser(), folder)
            lines.append(_commented(f"{key} = {tomlkit.item(value).as_string()}", f"{title}.{key}"))
    return "\n".join(lines) + "\n"


def _commented(line: str, name: str) -> str:
    return f"{line:<26} # {_COMMENTS[name]}" if name in _COMMENTS else line


def _relative(path: Path, folder: Path) -> str:
    # Only the folder is resolved: the name of a link may be what tells the file's format.
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
