"""From a data set to bit-exact Verilog for a neural net that learns on the FPGA."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each public name has a line in both tables: one for type checkers, one for run time. Nothing is
# imported until it is used, which keeps the command line quick to start.
if TYPE_CHECKING:
    from folthret.checkpoint import Checkpoint as Checkpoint
    from folthret.errors import FolthretError as FolthretError
    from folthret.errors import VerificationError as VerificationError
    from folthret.spec import Spec as Spec
    from folthret.workflows.build import build as build
    from folthret.workflows.build import virtual_board as virtual_board
    from folthret.workflows.check import check as check
    from folthret.workflows.export_onnx import export_onnx as export_onnx
    from folthret.workflows.import_onnx import import_onnx as import_onnx
    from folthret.workflows.init import init as init
    from folthret.workflows.minimize import minimize as minimize
    from folthret.workflows.net import load_net as load_net
    from folthret.workflows.predict import predict as predict
    from folthret.workflows.reproduce import reproduce as reproduce
    from folthret.workflows.rescale import rescale as rescale
    from folthret.workflows.run import run as run
    from folthret.workflows.spectrum import spectrum as spectrum
    from folthret.workflows.sweep import sweep as sweep
    from folthret.workflows.train import train as train
    from folthret.workflows.verilog import verilog as verilog

_API = {
    "Checkpoint": "checkpoint",
    "FolthretError": "errors",
    "Spec": "spec",
    "VerificationError": "errors",
    "build": "workflows.build",
    "check": "workflows.check",
    "export_onnx": "workflows.export_onnx",
    "import_onnx": "workflows.import_onnx",
    "init": "workflows.init",
    "load_net": "workflows.net",
    "minimize": "workflows.minimize",
    "predict": "workflows.predict",
    "reproduce": "workflows.reproduce",
    "rescale": "workflows.rescale",
    "run": "workflows.run",
    "spectrum": "workflows.spectrum",
    "sweep": "workflows.sweep",
    "train": "workflows.train",
    "verilog": "workflows.verilog",
    "virtual_board": "workflows.build",
}

__all__ = list(_API)


def __dir__() -> list[str]:
    return sorted({*globals(), *_API})


if not TYPE_CHECKING:  # Or type checkers would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _API:
            raise AttributeError(f"module 'folthret' has no attribute {name!r}")
        return getattr(import_module(f"folthret.{_API[name]}"), name)
