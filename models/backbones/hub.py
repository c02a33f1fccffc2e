"""Pretrained weights, by their name on Hugging Face or from a folder. Only safetensors are read."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from leaveout.datagen.support import LeaveoutError, require


def pretrained_file(name: str, file: str = "model.safetensors") -> Path:
    """One file of a model: from the folder `name`, else from the hub's cache, else downloaded."""
    if Path(name).is_dir():
        if not (Path(name) / file).is_file():
            raise _unavailable(name, f"the folder has no {file}")
        return Path(name) / file
    hub = require("huggingface_hub", "hub")
    try:
        cached = hub.try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(name, file))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise _unavailable(name, error) from error


def pretrained_tensors(name: str) -> dict[str, torch.Tensor]:
    """The tensors in a model's `model.safetensors`."""
    try:
        return load_file(pretrained_file(name))
    except SafetensorError as error:
        raise _unavailable(name, f"its model.safetensors is damaged: {error}") from error


def from_pretrained(loader: str, name: str, **options: Any) -> Any:
    """Call `transformers.<loader>.from_pretrained`, on the cache first so that it works offline."""
    transformers = require("transformers", "hub")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if "Model" in loader:
        options["use_safetensors"] = True
    load = getattr(transformers, loader).from_pretrained
    with suppress(Exception):
        return load(name, local_files_only=True, trust_remote_code=False, **options)
    try:
        return load(name, trust_remote_code=False, **options)
    except Exception as error:
        raise _unavailable(name, error) from error


def _unavailable(name: str, cause: object) -> LeaveoutError:
    first_line = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
    return LeaveoutError(
        f'the pretrained model "{name}" cannot be had ({first_line}).\n'
        "Check the name and the connection to huggingface.co, or give a folder that holds the model "
        "with safetensors weights. Random weights are never used in its place."
    )
