"""Load a private, seedable copy of Augraphy without modifying `sys.modules`.

A plain import requires numba, scikit-image and scikit-learn, which Kumihan does not install. With them, it takes a
second and 160 MB, opens a socket (through `requests`), creates Matplotlib's directories and silences all warnings, and
the compiled functions start threads and use an RNG that Python cannot seed. Augraphy's modules are therefore executed
with their own `__import__`, which supplies stubs. A program's own `import augraphy` gets the ordinary package.
"""

import builtins
import functools
import importlib
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType, SimpleNamespace
from typing import Any

from .augraphy_patches import apply_patches
from .library_loader import seed_global_generators

_LAZY_PACKAGES = ("matplotlib", "requests", "scipy", "skimage", "sklearn")
_NUMBA_STUB = SimpleNamespace(jit=lambda **_: lambda function: function, prange=range, config=SimpleNamespace())

_private_modules: dict[str, ModuleType] = {}


@contextmanager
def use_augraphy(seed: int) -> Iterator[Any]:
    """Yield the Augraphy module, with the global generators that its effects use set to `seed`."""
    with warnings.catch_warnings(action="ignore"):
        with seed_global_generators(0):  # also a lock, so that only one thread loads it
            augraphy = _load_augraphy()
        with seed_global_generators(seed):
            yield augraphy


@functools.cache
def _load_augraphy() -> Any:
    _private_modules.clear()  # an interrupted load leaves partly initialised modules
    augraphy: Any = _load_private_module("augraphy")
    # With Pillow, Voronoi writes a temporary file in the working directory; without it, it stays in memory.
    augraphy.augmentations.voronoi.Image = None
    apply_patches(augraphy)
    return augraphy


def _load_private_module(name: str) -> ModuleType:
    parent_name, _, child_name = name.rpartition(".")
    parent = _load_private_module(parent_name) if parent_name else None
    if name not in _private_modules:
        spec = PathFinder.find_spec(name, parent.__path__) if parent else find_spec(name)
        if not spec or not spec.loader:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        module = _private_modules[name] = module_from_spec(spec)
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _resolve_import}
        spec.loader.exec_module(module)
        if parent:
            setattr(parent, child_name, module)
    return _private_modules[name]


def _resolve_import(name: str, *arguments: Any) -> Any:
    """The `__import__` of Augraphy's modules, which refer to one another only by absolute `from` imports."""
    package = name.partition(".")[0]
    if package == "augraphy":
        return _load_private_module(name)
    if package in _LAZY_PACKAGES:
        return _LazyModule(name)
    return _NUMBA_STUB if package == "numba" else builtins.__import__(name, *arguments)


class _LazyModule:
    """A stub whose functions import the real module when they are called."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Callable[..., Any]:
        def call_function(*args: Any, **kwargs: Any) -> Any:
            with seed_global_generators(0):  # an import that used the RNG would alter only the first texture
                module = importlib.import_module(self._name)
            return getattr(module, attribute)(*args, **kwargs)

        return call_function
