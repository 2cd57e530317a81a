"""Configurations: the sections of a TOML file, with changes from `--set` or Python laid over."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from folthret.data import BUNDLED, DataSettings
from folthret.errors import FolthretError
from folthret.files import explained
from folthret.spec import FormatSettings, Hardware, Learning, Network
from folthret.spec.validation import suggest

#: Only what was set, by section and key. Every section is present.
Config = dict[str, dict[str, Any]]
#: `{"learning.eta": 0.5}` or `{"learning": {"eta": 0.5}}`. None takes a setting away again.
Settings = Mapping[str, Any]

SECTIONS: dict[str, Any] = {
    "data": DataSettings,
    "network": Network,
    "learning": Learning,
    "formats": FormatSettings,
    "hardware": Hardware,
}
KEYS = {title: [entry.name for entry in fields(kind)] for title, kind in SECTIONS.items()}
PATH_KEYS = ("path", "test_path")

_EXAMPLES: dict[str, Settings] = {
    "xor": {
        "network": {"hidden": [4]},
        "learning": {"eta": 0.5, "init_width": 4, "epochs": 2000},
    },
    # The experiment of Gotanda et al.
    "parity8": {
        "network": {"hidden": [30]},
        "learning": {"eta": 0.5, "momentum": 0.9, "init_width": 4, "epochs": 2000},
        "hardware": {"lanes": 8},
    },
}


def sections(settings: Settings | None) -> Config:
    """Sort settings into their sections, refusing unknown names."""
    config: Config = {title: {} for title in SECTIONS}
    for name, value in (settings or {}).items():
        title, dot, key = str(name).partition(".")
        if title not in SECTIONS:
            raise FolthretError(_unknown_section(title, key if dot else None, value))
        if not (dot or isinstance(value, Mapping)):
            raise FolthretError(
                f"{title} is a section; set its keys, as in {title}.{KEYS[title][0]}"
            )
        config[title] |= {key: value} if dot else value
    for title, values in config.items():
        for key in values:
            if key not in KEYS[title]:
                hint = _elsewhere(key) or suggest(str(key), KEYS[title])
                raise FolthretError(f"unknown setting {title}.{key}; {hint}")
    return config


def merged(*layers: Settings | None) -> Config:
    """Lay settings over one another; the last wins."""
    configs = [sections(layer) for layer in layers]
    result: Config = {}
    for title in SECTIONS:
        values = {key: value for config in configs for key, value in config[title].items()}
        result[title] = {key: value for key, value in values.items() if value is not None}
    return result


def read_config(path: Path) -> Config:
    """Read and check a TOML file. Its data paths are relative to itself."""
    try:
        with explained("read", path):
            config = sections(tomllib.loads(path.read_text("utf-8-sig")))
        for title, kind in SECTIONS.items():
            kind(**config[title])
    except UnicodeError:
        raise FolthretError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise FolthretError(f"{path} is not valid TOML: {error}{_toml_hint(error)}") from None
    except FolthretError as error:
        raise error if error.__cause__ else FolthretError(f"{path}: {error}") from None
    for key in config["data"].keys() & PATH_KEYS:
        value = config["data"][key]
        config["data"][key] = value if value.startswith("~/") else str(path.parent / value)
    return config


def example_config(name: str) -> Config:
    """The configuration of a bundled example."""
    return merged({"data": vars(BUNDLED[name])}, _EXAMPLES.get(name))


def parse_value(text: str) -> Any:
    """A TOML value, or else the text as a bare word."""
    try:
        document = tomllib.loads(f"value = {text}")
    except (ValueError, RecursionError):
        return text.strip()
    return document["value"] if len(document) == 1 else text


def parse_assignment(text: str) -> tuple[str, Any]:
    """The name and value in `section.key=VALUE`."""
    name, equals, value = text.partition("=")
    if not equals:
        raise FolthretError(f"--set takes section.key=VALUE, as in learning.eta=0.5, not {text!r}")
    return name.strip(), parse_value(value)


def _elsewhere(key: str) -> str | None:
    homes = [title for title, keys in KEYS.items() if key in keys]
    return f"did you mean {homes[0]}.{key}?" if homes else None


def _unknown_section(title: str, key: str | None, value: object) -> str:
    if key is not None or isinstance(value, Mapping):
        return f"unknown section [{title}]; {suggest(title, list(SECTIONS))}"
    hint = _elsewhere(title) or "the sections are " + ", ".join(SECTIONS)
    return f"the setting {title} has no section; {hint}"


def _toml_hint(error: Exception) -> str:
    if "\\" in str(error) or "hex value" in str(error):
        return ". Write a path with / or in 'single quotes'"
    return (
        ". Text needs quotes, and numbers a decimal point" if "Invalid value" in str(error) else ""
    )
