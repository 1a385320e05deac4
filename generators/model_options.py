"""The `[models]` table of a recipe."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from ..layouts.sampling import Probability

Count = Annotated[int, Meta(ge=1, le=1000)]
Side = Annotated[int, Meta(ge=64, le=4096)]

# The placeholder that each custom prompt must contain.
_REQUIRED = {"article": "topic", "title": "text", "picture": "text", "drawing": "scene", "invoice": "fields"}
_BLOCKED_LABELS: tuple[str, ...] = ("nsfw", "porn", "hentai", "sexy", "explicit", "unsafe")


class Prompts(Struct, frozen=True, forbid_unknown_fields=True):
    """Each field overrides the prompt of the same name in `prompts.toml`."""

    article: str | None = None
    title: str | None = None
    picture: str | None = None
    drawing: str | None = None
    caption: str | None = None
    long_caption: str | None = None
    invoice: str | None = None

    def __post_init__(self) -> None:
        for name, placeholder in _REQUIRED.items():
            if (prompt := getattr(self, name)) is not None and f"{{{placeholder}}}" not in prompt:
                raise ValueError(f"the {name} prompt needs {{{placeholder}}}")


class ModelOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Model requests, runtimes and content filters."""

    attempts: Annotated[Count, Meta(description="Attempts per response, each with a new seed")] = 3
    temperature: Annotated[float, Meta(ge=0, le=2, description="0 is greedy decoding")] = 0.7
    article_tokens: Annotated[int, Meta(ge=64, le=16_000, description="Token limit of an article")] = 2048
    reasoning_tokens: Annotated[int, Meta(ge=0, description="Added when reasoning hits the limit; 0 disables")] = 4096
    prompts: Prompts = Prompts()

    provider: Annotated[str, Meta(description="ONNX Runtime execution provider")] = "cpu"
    threads: Annotated[Count | None, Meta(description="ONNX Runtime threads. Default: all cores")] = None

    concurrency: Annotated[Count, Meta(description="Concurrent requests, over all servers")] = 8
    timeout: Annotated[float, Meta(gt=0, le=86_400, description="Seconds per request")] = 300
    retries: Annotated[int, Meta(ge=0, le=100, description="Retries per request")] = 5
    chat_request: Annotated[dict[str, Any], Meta(description="Merged into each chat request")] = field(
        default_factory=dict
    )
    image_request: Annotated[dict[str, Any], Meta(description="Merged into each image request")] = field(
        default_factory=dict
    )

    picture_side: Annotated[
        Side | None, Meta(description="Side of a square of a picture's area. Default: the model's; 1024 at a URL")
    ] = None
    picture_sizes: Annotated[
        tuple[tuple[Side, Side], ...],
        Meta(description="A service's fixed [width, height] sizes; the nearest shape is used"),
    ] = ()
    steps: Annotated[Count | None, Meta(description="ONNX diffusion steps. Default: 25; Turbo, LCM: 4")] = None
    guidance: Annotated[
        Annotated[float, Meta(ge=0, le=50)] | None,
        Meta(description="ONNX guidance scale. Default: 7.5; none for Turbo and LCM, unless it is a model input"),
    ] = None

    built_in_words: Annotated[bool, Meta(description="Apply `words.toml` to topics, responses and prompts")] = True
    blocked_words: Annotated[str | None, Meta(description="A word list; also filters input documents")] = None
    classifier: Annotated[str | None, Meta(description="Image classifier for generated and supplied pictures")] = None
    blocked_labels: Annotated[tuple[str, ...], Meta(description="Labels to reject; the classifier must have one")] = (
        _BLOCKED_LABELS
    )
    blocked_odds: Annotated[Probability, Meta(description="Those labels' probability that rejects a picture")] = 0.5
    reject_generated_lettering: Annotated[bool, Meta(description="Reject generated pictures that contain text")] = True
    reject_supplied_lettering: Annotated[bool, Meta(description="The same for `figures` and rows' pictures")] = False
