"""What the commands of all sources share: their last six options, the summary and the exit status."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from leaveout import datagen
from leaveout.datagen.source import Source
from leaveout.datagen.terminal import note

INCOMPLETE = 3  # the exit status when damaged inputs cost rows


def _generate(
    source: Source,
    *,
    out: Annotated[
        Path | None, typer.Option(help="The data set's folder.  [default: datasets/SOURCE]")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the rows and the split.")] = 0,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORDS", help="Hold out the descriptions with these words, not the usual. Repeatable."
        ),
    ] = None,
    workers: Annotated[int, typer.Option(help="Processes that make rows.")] = 1,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help='A Ray cluster, or "local".')] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a data set of other settings.")
    ] = False,
) -> None:
    from leaveout.datagen.cli.summary import dataset_lines, split_lines

    dataset = datagen.generate(
        source, out, seed=seed, leave_out=leave_out or (), workers=workers, ray=ray, overwrite=overwrite
    )
    print(*dataset_lines(dataset), sep="\n")
    for name in dataset.splits:
        try:
            print(*split_lines(dataset.split(name)), sep="\n")
        except datagen.LeaveoutError:
            print(f'Split "{name}": cannot be used with these rows.')
    if losses := dataset.manifest.losses:
        note(
            "\n".join(["Error: damaged inputs cost rows. The rest is written.", *(f"  {x}" for x in losses)])
        )
        note("Mend them and run the command again to fill the gaps.")
        raise typer.Exit(INCOMPLETE)


def source_command(configure: Callable[..., Source]) -> Callable[..., None]:
    """Turn a function from a source's own options to the source into a whole command."""
    own = inspect.signature(configure, eval_str=True).parameters
    _, *shared = inspect.signature(_generate).parameters.values()

    def command(**options: Any) -> None:
        _generate(configure(**{name: options.pop(name) for name in own}), **options)

    parameters = [*own.values(), *shared]
    command.__dict__["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__name__, command.__doc__ = configure.__name__, configure.__doc__
    return command
