"""A first configuration for a data file."""

from dataclasses import dataclass
from pathlib import Path

from folthret.config import Config, Settings, merged
from folthret.data import DataSettings
from folthret.errors import FolthretError
from folthret.files import Outputs, PathLike
from folthret.spec import Spec
from folthret.workflows.source import Source, Target, open_source


@dataclass(frozen=True)
class InitResult:
    path: Path
    spec: Spec
    notes: tuple[str, ...]


def init(
    data: PathLike,
    *,
    target: Target = None,
    settings: Settings | None = None,
    output: PathLike | None = None,
    force: bool = False,
) -> InitResult:
    """Write a commented configuration, with settings that follow from the shape of the data.

    It goes to `output`, or else to the data's name with .toml in the current folder.
    """
    source = open_source(data, target, settings)
    project = source.project()
    path = Path(f"{source.name}.toml" if output is None else output)
    write_config(source, project.start.spec, path, force=force)
    return InitResult(path, project.start.spec, project.notes)


def write_config(source: Source, spec: Spec, path: Path, *, force: bool = False) -> Path:
    """Write the configuration that makes `spec` from the source's data file."""
    from folthret.config_writer import config_text

    if path.suffix.lower() != ".toml":
        raise FolthretError(f"a configuration's name must end in .toml, unlike {path}")
    return Outputs(source.inputs, force).write(
        path, config_text(_config(source, spec), path.parent)
    )


def _config(source: Source, spec: Spec) -> Config:
    data = source.config["data"]
    if "path" not in data or source.table is not None:
        raise FolthretError("a configuration needs a data file; start from one, with --target")
    usual = vars(DataSettings())
    chosen = {key: value for key, value in data.items() if value != usual[key]}
    values = spec.to_dict()
    del values["inputs"], values["outputs"]
    if len(spec.network.activation) == 1:
        values["network"]["activation"] = spec.network.activation[0]
    return merged(values, {"data": {"test_fraction": usual["test_fraction"], **chosen}})
