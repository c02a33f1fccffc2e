"""The `datagen` command."""

import importlib

import typer

from datagen.cli.generating import source_command
from datagen.terminal import run_command

app = typer.Typer(
    help="Generate data sets with leave-out splits, and inspect them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
download = typer.Typer(help="Download third-party data.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(download, name="download")

for _entry in "toy.toy simulators.babyai simulators.thor blender.blender epic.epic own.images own.table -datasets.split -datasets.info -datasets.verify -viewing.preview -viewing.export -epic.download_epic".split():
    _module, _name = _entry.lstrip("-").split(".")
    try:
        _function = getattr(importlib.import_module(f"datagen.cli.{_module}"), _name)
    except (ImportError, AttributeError):
        continue
    if _name == "download_epic":
        download.command("epic")(_function)
    else:
        app.command()(_function if _entry[0] == "-" else source_command(_function))


def main() -> None:
    """The entry point."""
    run_command(app)
