"""How leaveout's packages are imported: each name on first use, and each module once under either name."""

import ast
import inspect
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any


def export_lazily(module_name: str) -> None:
    """Export what a module imports under `if TYPE_CHECKING:`, and import each name when it is first used.

    So type checkers and Python read the same list, and `--help` does not wait for torch.
    """
    module = sys.modules[module_name]
    origins = dict(_declared_imports(module))

    def get(name: str) -> Any:
        if name not in origins:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        origin, name_there = origins[name]
        return getattr(import_module(origin), name_there)

    vars(module).update(
        __all__=sorted(origins), __getattr__=get, __dir__=lambda: sorted({*origins, *vars(module)})
    )


def _declared_imports(module: ModuleType) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each exported name, with the module that it comes from and its name there."""
    for block in ast.parse(inspect.getsource(module)).body:
        if not (isinstance(block, ast.If) and ast.unparse(block.test) == "TYPE_CHECKING"):
            continue
        for line in block.body:
            assert isinstance(line, ast.ImportFrom) and line.module
            for alias in line.names:
                names = import_module(line.module).__all__ if alias.name == "*" else [alias.name]
                for name in names:
                    yield alias.asname or name, (line.module, name)


def alias_package(name: str) -> None:
    """Make the top-level package `name`, and every module in it, the same object as in `leaveout.<name>`."""
    sys.modules[name] = import_module(f"leaveout.{name}")
    sys.meta_path.insert(0, _Alias(name))


class _Alias(MetaPathFinder, Loader):
    """Answers `import datagen.x` with the module `leaveout.datagen.x`."""

    def __init__(self, package: str) -> None:
        self.package = package

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not fullname.startswith(f"{self.package}."):
            return None
        real = find_spec(f"leaveout.{fullname}")
        if real is None:
            return None
        is_package = real.submodule_search_locations is not None
        return ModuleSpec(fullname, self, origin=real.origin, is_package=is_package)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"leaveout.{module.__name__}")

    def get_code(self, fullname: str) -> CodeType:
        """For `python -m models` and `torchrun -m models`."""
        real: Any = find_spec(f"leaveout.{fullname}")
        return real.loader.get_code(real.name)
