"""Kumihan typesets Japanese pages and labels every character.

    page = kumihan.render("吾輩は猫である。", direction="vertical")
    page.save("page.png")

Each name is imported when it is first used, which keeps `import kumihan` fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.labels import Label
    from .engine.rendered import RenderedPage
    from .errors import KumihanError
    from .generators.api import Pages, degrade, generate
    from .generators.datasets.checks.api import verify
    from .generators.datasets.exports.api import export
    from .generators.datasets.gallery import preview
    from .generators.invoices.api import invoice
    from .generators.models.export import export_model
    from .generators.models.prepare import prepare
    from .generators.recipe import Recipe
    from .generators.rendering import render, render_file
    from .generators.scoring.score import Score, score

__all__ = [
    "KumihanError",
    "Label",
    "Pages",
    "Recipe",
    "RenderedPage",
    "Score",
    "degrade",
    "export",
    "export_model",
    "generate",
    "invoice",
    "prepare",
    "preview",
    "render",
    "render_file",
    "score",
    "verify",
]

_MODULES = {
    "KumihanError": ".errors",
    "Label": ".engine.labels",
    "Recipe": ".generators.recipe",
    "RenderedPage": ".engine.rendered",
    "Score": ".generators.scoring.score",
    "export": ".generators.datasets.exports.api",
    "export_model": ".generators.models.export",
    "invoice": ".generators.invoices.api",
    "prepare": ".generators.models.prepare",
    "preview": ".generators.datasets.gallery",
    "render": ".generators.rendering",
    "render_file": ".generators.rendering",
    "score": ".generators.scoring.score",
    "verify": ".generators.datasets.checks.api",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(_MODULES.get(name, ".generators.api"), __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
