"""Exporting a net to ONNX."""

from dataclasses import dataclass, field
from pathlib import Path

from folthret.checkpoint import Checkpoint
from folthret.extras import require
from folthret.files import Outputs, PathLike
from folthret.workflows.source import open_checkpoint


@dataclass(frozen=True, eq=False)
class Exported:
    """An ONNX model, and the net that it came from."""

    checkpoint: Checkpoint = field(repr=False)
    #: The file's bytes, which `onnxruntime.InferenceSession` takes.
    content: bytes = field(repr=False)
    notes: tuple[str, ...] = ()
    path: Path | None = None


def export_onnx(
    checkpoint: Checkpoint | PathLike, output: PathLike | None = None, *, force: bool = False
) -> Exported:
    """A model from unscaled features to labels or the user's units, written to any `output`."""
    require("onnx", "onnx")
    from folthret.exchange.writer import needs_doubles, to_onnx

    net, inputs = open_checkpoint(checkpoint)
    notes: tuple[str, ...] = ()
    if needs_doubles(net.encoding):
        notes += ("The model computes in float64, as float32 is too coarse for its columns.",)
    if any(column.categories for column in net.encoding.columns):
        notes += (
            "Each category is an input of 0 or 1. The model's metadata lists the inputs in order,"
            " under `features`.",
        )
    content = to_onnx(net).SerializeToString()
    path = None if output is None else Outputs(inputs, force).write(Path(output), content)
    return Exported(net, content, notes, path)
