"""`python -m benchmarks [NAME ...]`. With no name it runs all but `routed`, which is slow."""

import argparse
import sys

from benchmarks import accuracy, command_speed, hardware_speed, model_speed, sweep_speed

BENCHMARKS = {
    "efficiency": hardware_speed.efficiency,
    "shapes": hardware_speed.random_shapes,
    "architectures": hardware_speed.architectures,
    "model": model_speed.main,
    "sweep": sweep_speed.main,
    "commands": command_speed.commands,
    "growth": command_speed.growth,
    "rtl-epoch": command_speed.rtl_epoch,
    "accuracy": accuracy.main,
    "routed": hardware_speed.routed,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
names = parser.parse_args().names or [name for name in BENCHMARKS if name != "routed"]
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"no benchmark called {unknown.pop()}; choose from {', '.join(BENCHMARKS)}")
sys.stdout.reconfigure(line_buffering=True)
for name in names:
    print(f"\n## {name}")
    BENCHMARKS[name]()
