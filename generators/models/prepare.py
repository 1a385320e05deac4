"""Add model-generated titles, figures and captions to documents, as input for `generate`."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import replace

from ...errors import KumihanError
from ...file_io import StrPath
from ..model_options import ModelOptions
from ..recipe import Inputs, Recipe, Split, SplitWeights
from ..recipes.loader import make_recipe

if TYPE_CHECKING:
    from .pipeline import PreparationResult

_ROLES = ("text_model", "image_model", "caption_model")
_MIN_DOCUMENTS = 16  # for a layout that puts several documents on a page


def prepare(
    inputs: Inputs = None,
    output: StrPath | None = None,
    *,
    recipe: Recipe | StrPath | None = None,
    count: int | None = None,
    progress: bool = False,
    **fields: Any,
) -> PreparationResult:
    """Write `count` documents (default: all) to a new JSON Lines file, and their images to a sibling directory.

    `fields` are recipe fields. A model may also be an object with a `name` and the method of its protocol in `roles`.
    """
    from .output import write_prepared_file
    from .pipeline import PreparationPipeline

    roles = [role for role in _ROLES if hasattr(fields.get(role), "name") and not isinstance(fields[role], PathLike)]
    custom_models = {role: fields.pop(role) for role in roles}
    settings = make_recipe(recipe, **fields, inputs=inputs, pages=count)
    if output is None:
        raise KumihanError("there is no output file; give one with -o")
    if not (custom_models or _has_work(settings)):
        raise KumihanError("there is nothing to prepare; name a --text-model, --image-model or --caption-model")
    path = Path(output)
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise KumihanError(f"{path}: prepared documents are JSON Lines, so the name must end in .jsonl")
    if path.exists():
        raise KumihanError(f"{path}: it exists already; remove it, or choose another name")
    return write_prepared_file(path, PreparationPipeline(settings, custom_models, count, progress=progress))


def prepare_recipe(
    recipe: Recipe, *, single_page: bool = True, progress: bool = False
) -> tuple[Recipe, PreparationResult | None]:
    """Run the recipe's models, and return a recipe that reads the prepared documents together with the result.

    Return `(recipe, None)` if no model or filter is set. Call this once, before any worker starts.
    """
    if not _has_work(recipe):
        return recipe, None
    from .output import write_to_cache
    from .pipeline import PreparationPipeline

    count = recipe.pages and (recipe.pages if single_page else max(recipe.pages, _MIN_DOCUMENTS))
    pipeline = PreparationPipeline(recipe, {}, count, pages=recipe.pages, progress=progress)
    result = write_to_cache(pipeline)
    # The file's hash identifies all of its inputs, so a run can resume with a different URL or timeout.
    names = {role: model and model.name for role, model in zip(_ROLES, pipeline.models, strict=True)}
    input_fields = {"inputs": (str(result.path),), "text_column": "text", "encoding": None, "topics": None}
    figures = None if pipeline.processor.plans_figures else recipe.figures
    if recipe.split:  # already applied; an excerpt or subset could hash to a different split
        recipe = replace(recipe, splits=SplitWeights(**dict.fromkeys(get_args(Split), 0) | {recipe.split: 1}))
    return replace(recipe, **names, **input_fields, figures=figures, models=ModelOptions()), result


def _has_work(recipe: Recipe) -> bool:
    options = recipe.models
    filters = options.blocked_words or options.classifier or options.reject_supplied_lettering
    return bool(filters or recipe.topics or any(getattr(recipe, role) for role in _ROLES))
