"""Where rows come from: one module or package for each source.

A source gets a command when `leaveout.datagen` exports its class, and the class's name in lower case is
the name of its module here. The first line of the module's docstring describes the command in `--help`.
"""

import ast
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules

from leaveout import datagen


def built_in_sources() -> dict[str, str]:
    """The name of each source's command, with the name of its class. No source is imported."""
    modules = {module.name for module in iter_modules(__path__)}
    return {name.lower(): name for name in vars(datagen)["__all__"] if name.lower() in modules}


def source_summary(command: str) -> str:
    """The first line of a source's module, which is read and not imported."""
    spec = find_spec(f"{__name__}.{command}")
    assert spec and spec.origin
    docstring = ast.get_docstring(ast.parse(Path(spec.origin).read_bytes())) or ""
    return docstring.partition("\n")[0]
