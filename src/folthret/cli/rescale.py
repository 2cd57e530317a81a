"""`folthret rescale`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from folthret.cli import common
from folthret.errors import FolthretError

if TYPE_CHECKING:
    from folthret.checkpoint import Checkpoint

_NUMBERS = {
    "k": "the new scale of all signals",
    "input_k": "the new scale of the inputs, if it is not to follow k",
    "gain": "the new G in y = k f(u / G) + offset",
    "offset": "the new offset, if it is not to follow k",
}
_OPTIONS = (*_NUMBERS, "bias_drive", "polarity")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT", help="a trained net")
    for name, what in _NUMBERS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="X", help=what)
    parser.add_argument("--bias-drive", choices=("one", "k"), help="what the biases multiply")
    parser.add_argument("--polarity", choices=("bipolar", "unipolar"), help="of every sigmoid")
    parser.add_argument(
        "--matrix",
        metavar="A",
        help="inputs become A p + a: a CSV or .npy file, [[1,0],[1,2]], a diagonal or a number",
    )
    parser.add_argument("--shift", metavar="a", help="a CSV or .npy file, [0.5,0] or a number")
    common.add_output(parser, "CHECKPOINT", "the equivalent net", required=True)


def execute(args: Namespace) -> common.Reply:
    from folthret.files import Outputs
    from folthret.workflows.rescale import rescale

    texts = {name: text for name in ("matrix", "shift") if (text := getattr(args, name))}
    Outputs(tuple(map(Path, texts.values())), args.force).claim(args.output)
    options = {name: getattr(args, name) for name in _OPTIONS}
    options |= {name: _numbers(name, text) for name, text in texts.items()}
    if all(value is None for value in options.values()):
        raise FolthretError("name what to change, as in --k 4; see folthret rescale --help")
    result = rescale(args.checkpoint, args.output, **options, force=args.force)
    new, changed = result.checkpoint, result.changed_predictions
    equivalent = "the forward pass and learning; rates and momentum are carried over"
    if result.obstacles:
        equivalent = (
            f"only the forward pass, not learning, as {' and '.join(result.obstacles)};"
            " the momentum is cleared"
        )
    words = "the same; only the binary points moved" if result.same_words else "rounded anew"
    rows = {
        "from": _units(result.original),
        "to": _units(new),
        "equivalent": equivalent,
        "words": None if new.state.is_real else f"{words}; weights have {new.spec.formats.weight}",
        "compared": f"{result.compared_rows:,} rows: outputs differ by at most"
        f" {result.largest_difference:.2g} k"
        + ("" if changed is None else f", and {changed:,} predictions differ"),
        "geometry": _geometry(result.original, new),
        "wrote": result.path,
    }
    return common.Reply(result.to_json(), common.summary(rows), result.notes)


def _numbers(name: str, text: str) -> Any:
    """Numbers as typed, or from the file that is named."""
    import numpy as np

    from folthret.config import parse_value

    typed = parse_value(f"[{text}]")
    if isinstance(typed, list) and not Path(text[:255]).is_file():
        return typed[0] if len(typed) == 1 else typed
    try:
        if text.endswith(".npy"):
            return np.load(text, allow_pickle=False)
        return np.loadtxt(text, delimiter=",", encoding="utf-8-sig")
    except (OSError, ValueError, EOFError) as error:
        raise FolthretError(
            f"--{name} takes numbers, or a .npy or comma-separated file of nothing else: {error}"
        ) from error


def _units(checkpoint: "Checkpoint") -> str:
    spec, net = checkpoint.spec, checkpoint.spec.network
    kinds = "/".join(dict.fromkeys(layer.kind.name.lower() for layer in spec.layers))
    return (
        f"{spec} {kinds}, k {net.k:g}, input k {spec.input_k:g}, gain {net.gain:g},"
        f" offset {net.offset:g}, bias drive {net.bias_drive}"
    )


def _geometry(*nets: "Checkpoint") -> list[str]:
    """Medians for each layer, before and after. --json has every unit's."""
    import numpy as np

    from folthret.scaling import Net, active_widths, normals

    def medians(layer: tuple[Any, ...]) -> str:
        return " to ".join(f"{np.median(values):.3g}" for values in layer)

    real = [Net.of(net.spec, net.weights) for net in nets]
    distances = [[np.linalg.norm(h, axis=1) for h in normals(net)] for net in real]
    layers = zip(
        zip(*distances, strict=True), zip(*map(active_widths, real), strict=True), strict=True
    )
    return [
        f"layer {n}: median |h| {medians(h)}, median active width {medians(g)}"
        for n, (h, g) in enumerate(layers, 1)
    ]
