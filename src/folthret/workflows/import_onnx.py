"""Importing a net from ONNX. Every import is held against the original."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.config import Config, Settings, merged
from folthret.data import Dataset, DataSettings, Encoding
from folthret.errors import FolthretError
from folthret.exchange import meaning, scaling
from folthret.exchange.sizing import ASSUMED_SPAN
from folthret.extras import require
from folthret.files import Outputs, PathLike
from folthret.spec import Learning
from folthret.spec.fixed import Array
from folthret.workflows.converting.calibrate import calibrated, thinned
from folthret.workflows.converting.convert import converted
from folthret.workflows.converting.fidelity import Fidelity, compare
from folthret.workflows.source import Rows, Source, Target, open_source

if TYPE_CHECKING:
    from folthret.exchange.reader import Original


@dataclass(frozen=True, eq=False)
class Imported:
    """An imported net, and how close it is to the original."""

    checkpoint: Checkpoint = field(repr=False)
    fidelity: Fidelity
    #: "data" or "probes": the rows of the comparison.
    compared_on: str
    notes: tuple[str, ...] = ()
    path: Path | None = None

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        spec = self.checkpoint.spec
        return {
            "net": str(spec),
            "connections": spec.connections,
            "activations": [layer.kind.name.lower() for layer in spec.layers],
            "labels": self.checkpoint.encoding.labels,
            "formats": {key: asdict(getattr(spec.formats, key)) for key in ("signal", "weight")},
            "eta": spec.learning.eta,
            "compared_on": self.compared_on,
            **asdict(self.fidelity),
            "files": {"checkpoint": str(self.path)} if self.path else {},
        }


def import_onnx(
    model: PathLike,
    *,
    data: Rows | None = None,
    target: Target = None,
    labels: Sequence[object] | None = None,
    settings: Settings | None = None,
    output: PathLike | None = None,
    force: bool = False,
) -> Imported:
    """Convert a dense ONNX model to a checkpoint, or refuse if the two would differ.

    Args:
        data: Sample rows, which set the scaling, formats and rates. Their columns are the net's
            inputs, in order. With a target, the checkpoint keeps them to train on.
        target: The column or columns that the net predicts.
        labels: The classes in the order of the outputs, in place of any that the model names.
        settings: `data`, `learning`, `formats` and `hardware` settings.
        output: Write the checkpoint here.
    """
    require("onnx", "onnx")
    from folthret.exchange.reader import read_onnx

    config = merged(settings)
    form = DataSettings(**config.pop("data"))
    if config["network"]:
        raise FolthretError(
            "the model fixes the [network] settings; `folthret rescale` changes the scale later"
        )
    if data is None and target is not None:
        raise FolthretError("--target names a column of sample rows; give them with --data")
    original = read_onnx(Path(model))
    source = None if data is None else open_source(data, target, settings)
    if source and source.checkpoint:
        raise FolthretError("--data takes a data file, not a checkpoint")
    outputs = Outputs((original.path, *original.parts, *(source.inputs if source else ())), force)
    if output is not None:
        outputs.claim(Path(output))

    as_exported = labels is None and form.task == "auto"
    result = _restored(original, source, config) if as_exported else None
    result = result or _converted(original, source, labels, form, config)
    if not result.fidelity.is_faithful:
        raise FolthretError(
            f"cannot import {model}: as a dense net it differs from ONNX's own evaluator by up to"
            f" {result.fidelity.float_error:.3g}. If it loses that much to its own rounding,"
            " export it in float64"
        )
    result = replace(result, notes=result.notes + result.fidelity.notes())
    if output is None:
        return result
    return replace(result, path=outputs.write(Path(output), result.checkpoint.to_bytes()))


def _converted(
    original: "Original",
    source: Source | None,
    given: Sequence[object] | None,
    form: DataSettings,
    config: Config,
) -> Imported:
    net, labels = original.net, _labels(original, given, form.task)
    rows: Dataset | Array | None = None
    notes: tuple[str, ...] = ()
    if source is None:
        signals = scaling.assumed_inputs(net, original.result.scaler)
        plain = meaning.unscaled(net, labels)
        encoding = replace(plain, offset=signals.inverse().shift, gain=signals.matrix)
        notes = (_assumed_note(encoding),)
    elif _has_target(source):
        form, seed = source.data_settings, Learning.from_dict(config["learning"]).seed
        rows = meaning.labelled_rows(net, labels, given is not None, source.tables(), form, seed)
        encoding, notes = rows.encoding, rows.notes
    else:
        table = source.tables()[0]
        places = meaning.input_columns(net, table, source.data_settings, [])
        encoding = meaning.unscaled(net, labels, [table.names[index] for index in places])
        rows = _complete_rows(replace(encoding, table_names=table.names), source)
    if encoding.labels is None and not isinstance(rows, Dataset) and form.task == "auto":
        notes += (
            "The model has no softmax or labels, so its outputs are predicted as numbers. If they"
            " stand for classes, add --labels or --set data.task=classify.",
        )
    try:
        checkpoint = calibrated(net, encoding, rows, config)
    except FolthretError as error:
        raise FolthretError(
            f"cannot make a core for the weights in {original.path}: {error}"
        ) from None
    return _compared(original, checkpoint, rows, notes)


def _labels(original: "Original", given: Sequence[object] | None, task: str) -> meaning.Labels:
    """The classes, as far as the user and the model name them. None if there may be none."""
    net, head = original.net, original.result.head
    if task == "regress" and (head or given is not None):
        raise FolthretError('data.task is "regress", but this net ends in a choice of class')
    if given is not None:
        return meaning.checked_labels(net, given)
    numbered = meaning.numbered_labels(net) if head or task == "classify" else None
    return original.result.labels or numbered


def _restored(original: "Original", source: Source | None, config: Config) -> Imported | None:
    """The very net that `export` wrote, with its columns and words, if the graph is still that."""
    from folthret.exchange.writer import CHECKPOINT_KEY

    try:
        packed = zlib.decompress(base64.b64decode(original.metadata[CHECKPOINT_KEY]))
        stored = Checkpoint.from_bytes(packed, original.path)
    except (KeyError, TypeError, ValueError, zlib.error, FolthretError):
        return None
    encoding, net = stored.encoding, original.net
    ends = (len(encoding.offset), encoding.output_count, encoding.labels)
    if ends != (net.inputs, net.outputs, original.result.labels):
        return None
    if not _compared(original, stored, None, ()).fidelity.is_faithful:
        return None
    real = stored.state.is_real
    if source and _has_target(source):
        changes = merged(config, {"data": source.config["data"]})
        project = replace(source, checkpoint=stored, config=changes).project(real=real)
        return _compared(original, project.start, project.start.dataset, project.notes)
    checkpoint, notes = converted(stored, config, real)
    rows = _complete_rows(encoding, source) if source else None
    return _compared(original, checkpoint, rows, notes)


def _has_target(source: Source) -> bool:
    return source.data_settings.target is not None or bool(source.tables()[0].targets)


def _complete_rows(encoding: Encoding, source: Source) -> Array:
    table = source.tables()[0]
    features, problems = encoding.features(table)
    if all(problems):
        raise FolthretError(f"{table.source} has no complete row; the first has a {problems[0]}")
    return features[[problem is None for problem in problems]]


def _compared(
    original: "Original", net: Checkpoint, rows: Dataset | Array | None, notes: tuple[str, ...]
) -> Imported:
    if rows is None:
        probes = scaling.probes(net.encoding)
        return Imported(net, compare(original, net, probes), "probes", notes)
    if isinstance(rows, Dataset):
        x, y = np.vstack([rows.test_x, rows.train_x]), np.concatenate([rows.test_y, rows.train_y])
        kept = thinned(x)
        return Imported(net, compare(original, net, x[kept], y[kept]), "data", notes)
    return Imported(net, compare(original, net, rows[thinned(rows)]), "data", notes)


def _assumed_note(encoding: Encoding) -> str:
    reach = (ASSUMED_SPAN / np.abs(encoding.gain) - np.abs(encoding.offset)).min()
    within = f", for inputs within ±{reach:,.6g} at least" if reach > 0 else ""
    return (
        f"Without sample rows the formats are wide{within}. Give --data for formats that suit"
        " the rows, and a smaller core."
    )
