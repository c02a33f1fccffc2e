"""`datagen babyai` and `datagen thor`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from leaveout.datagen.source import Source

RowCount = Annotated[int, Option("--n", help="Rows, spread evenly over the descriptions.")]


def babyai(
    n: RowCount = 9000,
    level: Annotated[
        list[str] | None,
        Option(help="A BabyAI level to read; repeat it for more.", show_default="BossLevel and GoToOpen"),
    ] = None,
    native_only: Annotated[
        bool, Option("--native-only", help="Only objects that the levels hold: no coloured walls, no floors.")
    ] = False,
) -> Source:
    """Objects of BabyAI levels, as minigrid's (type, colour, state)."""
    from leaveout.datagen.sources.babyai import BabyAI

    return BabyAI(n, tuple(level or ()), native_only)


def thor(
    n: RowCount = 9000,
    recorded: Annotated[
        Path | None, Option(metavar="DIR", help="Read recorded metadata (JSON), not the embedded catalogue.")
    ] = None,
    live: Annotated[
        bool, Option("--live", help="Run the simulator, and set the objects' states in it.")
    ] = False,
    native_only: Annotated[
        bool, Option("--native-only", help="Only the states that objects are found in; none is set.")
    ] = False,
    executable: Annotated[
        Path | None,
        Option(help="With --live: a Unity build's program.", show_default="ai2thor downloads one"),
    ] = None,
    scene: Annotated[
        list[str] | None,
        Option(help="With --live: a scene; repeat it for more.", show_default="all 120 of iTHOR"),
    ] = None,
    timeout: Annotated[
        float, Option(help="With --live: seconds to wait for an action before restarting the simulator.")
    ] = 100.0,
) -> Source:
    """Objects of AI2-THOR, as (mass, temperature, toggled, broken, dirty, shape)."""
    from leaveout.datagen.sources.thor import Thor

    return Thor(n, recorded, live, native_only, executable, tuple(scene or ()), timeout)
