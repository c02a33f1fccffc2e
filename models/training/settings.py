"""Settings: a named config or a YAML/JSON file, then `--set key=value`, into a checked dataclass."""

import dataclasses
import difflib
import json
import math
import types
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import yaml

from leaveout.datagen.support import LeaveoutError

C = TypeVar("C")
ConfigSource = str | Path | Mapping[str, Any] | None
Overrides = Sequence[str] | Mapping[str, Any]

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", type(None): "null"}


def load_config(
    kind: type[C],
    config: ConfigSource = None,
    overrides: Overrides = (),
    named: Mapping[str, Mapping[str, Any]] | None = None,
) -> C:
    """Build the flat dataclass `kind` from its defaults, then `config`, then `overrides`.

    `config` is a key of `named`, a file or a mapping. A file's key `base` names a config to start from.
    """
    named = named or {}
    if isinstance(config, str) and config in named:
        values = dict(named[config])
    elif isinstance(config, str | Path):
        values = _read(Path(config), named)
    else:
        values = dict(config or {})
    if (base := values.pop("base", None)) is not None:
        if str(base) not in named:
            raise LeaveoutError(f'there is no config "{base}" to use as a base.\n{_choices(named)}')
        values = {**named[base], **values}
    values.update(overrides if isinstance(overrides, Mapping) else map(_parse, overrides))

    hints = typing.get_type_hints(kind)
    names = [field.name for field in dataclasses.fields(typing.cast(Any, kind))]
    for key in values:
        if key not in names:
            guess = "".join(f'Did you mean "{m}"? ' for m in difflib.get_close_matches(str(key), names, 1))
            raise LeaveoutError(f'there is no setting "{key}".\n{guess}The settings are: {", ".join(names)}.')
    return kind(**{key: _convert(key, value, hints[key]) for key, value in values.items()})


def _choices(named: Mapping[str, Any]) -> str:
    return f"Give a YAML or JSON file of settings{', or one of: ' if named else ''}{', '.join(named)}."


def _read(file: Path, named: Mapping[str, Any]) -> dict[str, Any]:
    if not file.exists() or file.is_dir():
        raise LeaveoutError(f'there is no config "{file}".\n{_choices(named)}')
    content = file.read_bytes()
    try:
        values = yaml.safe_load(content.replace(b"\t", b" ") if file.suffix.lower() == ".json" else content)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise LeaveoutError(f"{file} is not valid YAML or JSON: {cause}.\nMend the file.") from error
    if not isinstance(values, dict):
        raise LeaveoutError(f'{file} does not hold settings.\nWrite one "name: value" on each line.')
    return values


def _parse(override: str) -> tuple[str, str]:
    key, equals, value = override.partition("=")
    if not equals:
        raise LeaveoutError(f'"{override}" sets nothing.\nWrite it as --set name=value.')
    with suppress(ValueError):
        if isinstance(unquoted := json.loads(value), str):
            value = unquoted
    return key.strip().replace("-", "_"), value.strip()


def _convert(key: str, value: Any, hint: Any) -> Any:
    """Make `value` the annotated type. Text is parsed here, as YAML takes 3e-5 for a word."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        if value in arguments:
            return value
        raise LeaveoutError(f'{key} is "{value}".\nUse one of: {", ".join(map(str, arguments))}.')
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else str(value).strip("[]").split(",")
        return tuple(_convert(key, item, arguments[0]) for item in items if item != "")

    options = arguments if origin in (types.UnionType, typing.Union) else (hint,)
    word = str(value).strip().lower()
    if type(None) in options and word in ("none", "null", ""):
        return None
    if bool in options and word in ("true", "yes", "on", "false", "no", "off"):
        return word in ("true", "yes", "on")
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            if int in options and number.is_integer():
                return int(number)
            if float in options:
                return number
    if str in options and isinstance(value, str | Path):
        return str(value)
    wanted = " or ".join(_KINDS[option] for option in options)
    raise LeaveoutError(f'{key} is "{value}".\nGive {wanted}.')
