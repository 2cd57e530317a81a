"""`folthret check`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import folthret
from folthret.cli import common, trials

if TYPE_CHECKING:
    from folthret.workflows.check import CheckResult


def configure(parser: ArgumentParser) -> None:
    common.add_source(parser)
    common.add_data(parser)
    parser.add_argument(
        "--minimize", action="store_true", help="find the smallest formats that still learn"
    )
    parser.add_argument("--seeds", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.01,
        metavar="X",
        help="the accuracy that may be lost against float (default: 0.01, one point)",
    )
    parser.add_argument(
        "--steps",
        type=int,
        metavar="N",
        help="the most steps in a trial (default: by the net's size)",
    )
    trials.add_jobs(parser)
    common.add_output(
        parser, "FILE", "the report (NAME-check.html), or with --minimize the net (NAME-min.toml)"
    )


def execute(args: Namespace) -> common.Reply:
    names = ("source", "data", "seeds", "tolerance", "steps", "jobs", "output", "force")
    options = {name: getattr(args, name) for name in names} | common.source_options(args)
    with common.progress_bar("trial") as progress:
        if args.minimize:
            found = folthret.minimize(**options, save=True, progress=progress)
            return _reply(found.check, found.to_json(), found.facts())
        result = folthret.check(**options, save=True, progress=progress)
        return _reply(result, result.to_json(), {})


def _reply(result: "CheckResult", fields: dict, more: dict[str, str]) -> common.Reply:
    from folthret.workflows.checking.usage import usage_table

    table = f"{common.columns(usage_table(result.signals))}\n" if result.signals else ""
    verdict = f"{'passed' if result.passed else 'FAILED'}: {result.verdict}"
    ending = {"verdict": verdict, "wrote": list(fields["files"].values())}
    text = table + common.summary(result.facts() | more | ending)
    failure = None if result.passed else f"the check failed: {result.verdict}"
    return common.Reply(fields, text, result.notes, failure)
