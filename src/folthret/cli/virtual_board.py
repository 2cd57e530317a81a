"""`folthret virtual-board`."""

import json
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import NoReturn

import folthret
from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    common.add_source(parser)


def execute(args: Namespace) -> NoReturn:
    """Serve until Ctrl-C or SIGTERM. The reply cannot wait for the end, as it names the port."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    options = common.source_options(args)
    with folthret.virtual_board(args.source, **options) as board, suppress(KeyboardInterrupt):
        fields = {"port": board.port, "net": str(board.spec), "replay_rows": board.replay_rows}
        print(json.dumps(fields) if args.json else board.port, flush=True)
        print(
            f"A virtual board for the net {board.spec} is ready: use it with --on board --port"
            f" {board.port}. Ctrl-C stops it.",
            file=sys.stderr,
        )
        while True:
            time.sleep(3600)
    sys.exit(0)
