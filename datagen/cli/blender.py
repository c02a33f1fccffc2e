"""`datagen blender`."""

from typing import Annotated

from typer import Option

from leaveout.datagen.source import Source


def blender(
    n_per_desc: Annotated[
        int, Option(help="Images a description. Seen ones get a fifth more for each of val and test_seen.")
    ] = 50,
    quality: Annotated[str, Option(help="draft, standard or reference.")] = "standard",
    preset: Annotated[
        str, Option(help="Default colours and leave-out: paper, or cogent (CLEVR-CoGenT's split).")
    ] = "paper",
    colors: Annotated[
        str | None,
        Option(help="CLEVR's names, 'clevr' for all eight, or hex codes: 'red,orange=#ff8800'."),
    ] = None,
    shapes: Annotated[
        str,
        Option(
            help="cube, sphere, cylinder, cone, pyramid, torus, capsule, monkey, or mesh files: "
            "'cube,teapot=pot.obj'."
        ),
    ] = "cube,sphere,cylinder",
    materials: Annotated[
        str | None, Option(help="Put materials in the descriptions: 'rubber,metal'. Else all is rubber.")
    ] = None,
    sizes: Annotated[
        str | None, Option(help="Put sizes in the descriptions: 'small,large,huge=1.1'. Else size is random.")
    ] = None,
    rotation: Annotated[float, Option(help="Turn each object by up to this many degrees.")] = 0.0,
    camera_jitter: Annotated[float, Option(help="Move the camera by up to this; CLEVR has 0.5.")] = 0.0,
    light_jitter: Annotated[float, Option(help="Move each light by up to this; CLEVR has 1.")] = 0.0,
    resolution: Annotated[str, Option(help="WIDTHxHEIGHT, or one number for a square.")] = "320x240",
    device: Annotated[str, Option(help="auto, cpu, gpu (of any make) or cuda.")] = "auto",
    timeout: Annotated[
        float | None, Option(help="Seconds that one image may take before Blender is started again.")
    ] = None,
) -> Source:
    """Render single objects with Blender's Cycles, with masks, boxes and true factors."""
    from leaveout.datagen.sources.blender import Blender

    return Blender(
        n_per_desc=n_per_desc,
        quality=quality,
        preset=preset,
        colors=colors,
        shapes=shapes,
        materials=materials,
        sizes=sizes,
        rotation=rotation,
        camera_jitter=camera_jitter,
        light_jitter=light_jitter,
        resolution=resolution,
        device=device,
        timeout=timeout,
    )
