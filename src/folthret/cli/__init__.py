"""The command line. Each command is a module here with `configure(parser)` and `execute(args)`."""

import argparse
import json
import math
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from folthret.cli.common import Reply
from folthret.errors import FolthretError

#: Only the module of the command that was typed is imported; a dash in its name is an underscore.
COMMANDS = {
    "run": "write the Verilog, train it in a simulator and compare every step with the model",
    "init": "write a commented configuration for a data file",
    "train": "train a net, or resume from a checkpoint",
    "predict": "predict a row for each row of a data file",
    "verilog": "write the core and what goes with it",
    "spectrum": "draw what crosses the two lines of a Folthret, from RTL",
    "check": "see whether a net still learns in fixed point, or find its smallest formats",
    "rescale": "write an equivalent net for another k, polarity, gain, offset or input map",
    "sweep": "train over many settings and seeds, to a table and a plot",
    "reproduce": "run the parity experiment of Gotanda et al.",
    "import": "make a checkpoint of a dense net in an ONNX file",
    "export": "write a checkpoint's net as an ONNX file",
    "build": "build a bitstream for a board",
    "virtual-board": "simulate a board behind a pseudo-terminal, for --on board",
}

_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FolthretError(f"{message}; see {self.prog} --help")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("folthret", version("folthret"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    as_json = "--json" in words
    try:
        args = _parser(words).parse_args(words or ["--help"])
        return _show(args.execute(args), as_json)
    except FolthretError as error:
        return _fail(str(error), error.exit_status, as_json)
    except KeyboardInterrupt as interrupt:
        return _fail(str(interrupt) or "interrupted", _INTERRUPTED, as_json)
    except OSError as error:
        return _fail(str(error), FolthretError.exit_status, as_json)
    except MemoryError:
        message = "out of memory; use fewer rows or a smaller net"
        return _fail(message, FolthretError.exit_status, as_json)


def _parser(words: list[str]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="folthret",
        description="From a data set to bit-exact Verilog for a net that learns on the FPGA.",
        epilog="Start with: folthret run iris",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            module = import_module(f"folthret.cli.{name.replace('-', '_')}")
            module.configure(command)
            command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(execute=module.execute)
    return parser


def _show(reply: Reply, as_json: bool) -> int:
    for note in reply.notes:
        print("note:", note, file=sys.stderr)
    if reply.failure:
        print("folthret:", reply.failure, file=sys.stderr)
    if as_json:
        failure = {"error": reply.failure} if reply.failure else {}
        _emit(json.dumps(_plain({**reply.fields, "notes": reply.notes, **failure})) + "\n")
    else:
        _emit(reply.text)
    return 1 if reply.failure else 0


def _fail(message: str, status: int, as_json: bool) -> int:
    print("folthret:", message, file=sys.stderr)
    if as_json:
        _emit(json.dumps({"error": message}) + "\n")
    return status


def _emit(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.flush()
    except OSError as error:
        # Or Python would fail again as it flushes standard output on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # As after `| head`, which wants no more.
            raise FolthretError(f"cannot write to standard output: {error.strerror}") from error


def _plain(value: Any) -> Any:
    """`value` in the types that strict JSON has."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
