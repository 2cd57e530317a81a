"""`folthret build`."""

import sys
from argparse import ArgumentParser, Namespace

import folthret
from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    common.add_source(parser)
    parser.add_argument(
        "--board",
        required=True,
        metavar="NAME",
        help="icebreaker, ulx3s-85f, tang-nano-9k or arty-a7",
    )
    common.add_output(parser, "DIR", "the folder to write to; by default SOURCE-BOARD")
    parser.add_argument("--clock", type=float, metavar="MHZ", help="another clock, on ulx3s-85f")
    parser.add_argument("--program", action="store_true", help="load the bitstream into the board")


def execute(args: Namespace) -> common.Reply:
    from folthret.boards.fit import describe

    result = folthret.build(
        args.source,
        args.board,
        args.output,
        **common.source_options(args),
        clock_mhz=args.clock,
        program=args.program,
        force=args.force,
        announce=lambda line: print(line, file=sys.stderr),
    )
    plan, use = result.plan, result.use
    spec, board = plan.spec, plan.board
    fields = {
        "board": board.name,
        "net": str(spec),
        "lanes": None if spec.is_folthret else spec.lanes,
        "bitstream": result.bitstream,
        "fmax_mhz": result.fmax_mhz,
        "clock_mhz": result.clock_mhz,
        "multipliers_timed": board.family.times_multipliers,
        **use._asdict(),
        "estimate": plan.estimate._asdict(),
        "replay_rows": plan.replay_rows,
        "files": result.files,
    }
    untimed = "" if board.family.times_multipliers else ", leaving the multipliers out"
    text = common.summary(
        {
            "net": f"{spec}, {describe(spec)}, on {board.name}",
            "clock": f"{result.clock_mhz:g} MHz",
            "Fmax": result.fmax_mhz and f"{result.fmax_mhz:g} MHz{untimed}",
            "logic": f"{use.luts:,} of {board.luts:,}",
            "DSPs": f"{use.dsps} of {board.dsps}",
            "block RAMs": f"{use.brams} of {board.brams}",
            "replays": f"up to {plan.replay_rows:,} rows",
            "wrote": result.bitstream or list(result.files.values()),
        }
    )
    return common.Reply(fields, text, result.notes, result.failure)
