"""Convert PyTorch models to the ONNX graphs that each back end runs."""

import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from .model_directory import read_json

# Imported dynamically, so that type checking does not need PyTorch.
torch: Any = import_module("torch")
transformers: Any = import_module("transformers")
onnx_ir: Any = import_module("onnx_ir")

_LOAD_OPTIONS = {"local_files_only": True, "use_safetensors": True, "dtype": torch.float32}
_OPSET = 18


class ExportTarget(NamedTuple):
    directory: Path
    scratch: Path
    precision: str
    provider: str


def convert_language_model(source: Path, target: ExportTarget, *options: str) -> None:
    """Run ONNX Runtime GenAI's builder in a subprocess, because it imports its sibling files as top-level modules."""
    arguments = ["-i", source, "-o", target.directory, "-c", target.scratch / "cache", "-p", target.precision]
    arguments += ["-e", target.provider, "--extra_options", "hf_token=false", "hf_remote=false", *options]
    command = [sys.executable, "-P", "-m", "onnxruntime_genai.models.builder", *map(str, arguments)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment)
    if process.returncode:
        raise RuntimeError(process.stderr.strip().rpartition("\n")[2] or "the builder was killed; out of memory?")


def convert_vision_language_model(source: Path, target: ExportTarget) -> None:
    if (kind := read_json(source / "config.json").get("model_type")) != "idefics3":
        raise ValueError(f"model_type is {kind}, but only idefics3 (SmolVLM-Instruct) is supported; serve it at a URL")
    model = transformers.AutoModelForImageTextToText.from_pretrained(source, **_LOAD_OPTIONS).eval()
    inner, graphs, side = model.model, target.directory / "onnx", model.config.vision_config.image_size

    def encode_image(pixel_values: Any) -> Any:
        """Every tile is a full square, so the attention mask and position embeddings are constant."""
        vision = inner.vision_model
        patches = vision.embeddings.patch_embedding(pixel_values.flatten(0, 1)).flatten(2).transpose(1, 2)
        states = vision.encoder(inputs_embeds=patches + positions).last_hidden_state
        return inner.connector(vision.post_layernorm(states))

    with torch.no_grad():
        embeddings, blank = inner.vision_model.embeddings, torch.zeros(1, 3, side, side)
        mask = torch.ones(1, embeddings.num_patches_per_side, embeddings.num_patches_per_side, dtype=torch.bool)
        positions = embeddings(blank, mask) - embeddings.patch_embedding(blank).flatten(2).transpose(1, 2)
    pixels, tokens = {"pixel_values": blank[None]}, {"input_ids": torch.zeros(1, 2, dtype=torch.int64)}
    _export_graph(model, encode_image, pixels, ["image_features"], graphs / "vision_encoder.onnx")
    embed_tokens = model.get_input_embeddings()
    _export_graph(model, embed_tokens, tokens, ["inputs_embeds"], graphs / "embed_tokens.onnx", input_ids=[1])

    # The builder accepts only a standalone language model, so save the decoder as one.
    with torch.device("meta"):
        language = transformers.AutoModelForCausalLM.from_config(model.config.text_config)
    language.model, language.lm_head = inner.text_model, model.lm_head
    saved, built = target.scratch / "language", target.scratch / "decoder"
    language.save_pretrained(saved)
    transformers.AutoTokenizer.from_pretrained(source, local_files_only=True).save_pretrained(saved)
    options = "exclude_embeds=true", "filename=decoder_model_merged.onnx"
    convert_language_model(saved, target._replace(directory=built), *options)
    for path in built.glob("*.onnx*"):
        path.rename(graphs / path.name)
    _copy_config_files(source, target.directory)
    model.generation_config.save_pretrained(target.directory)


def convert_stable_diffusion(source: Path, target: ExportTarget) -> None:
    diffusers: Any = import_module("diffusers")
    index, directory = read_json(source / "model_index.json"), target.directory
    if index.get("unet", [None, None])[1] != "UNet2DConditionModel":
        raise ValueError(f"only Stable Diffusion 1, 2 and XL are supported; serve {index.get('_class_name')} at a URL")
    for component in ("", "scheduler", "tokenizer", "tokenizer_2", "unet"):
        if (source / component).is_dir():
            _copy_config_files(source / component, directory / component)
    _copy_config_files(source / "vae", directory / "vae_decoder")
    for component in ("text_encoder", "text_encoder_2"):
        if (source / component).is_dir():
            encoder = getattr(transformers, index[component][1]).from_pretrained(source / component, **_LOAD_OPTIONS)
            _convert_text_encoder(encoder, directory / component)

    settings = {"local_files_only": True, "use_safetensors": True}
    unet = diffusers.UNet2DConditionModel.from_pretrained(source / "unet", **settings)
    latents = torch.zeros(1, unet.config.in_channels, 16, 16)
    _convert_unet(unet, latents, source, directory / "unet/model.onnx")
    vae = diffusers.AutoencoderKL.from_pretrained(source / "vae", **settings)
    inputs, path = {"latent_sample": latents}, directory / "vae_decoder/model.onnx"
    _export_graph(vae, lambda sample: vae.decode(sample).sample, inputs, ["sample"], path, latent_sample=[2, 3])


def convert_image_classifier(source: Path, target: ExportTarget) -> None:
    model = transformers.AutoModelForImageClassification.from_pretrained(source, **_LOAD_OPTIONS)
    processor = transformers.AutoProcessor.from_pretrained(source, local_files_only=True)
    inputs = {"pixel_values": processor(images=[Image.new("RGB", (256, 256))], return_tensors="pt")["pixel_values"]}
    _export_graph(model, lambda pixels: model(pixels).logits, inputs, ["logits"], target.directory / "model.onnx")
    _copy_config_files(source, target.directory)


CONVERTERS: dict[str, Callable[[Path, ExportTarget], None]] = {
    "text": convert_language_model,
    "caption": convert_vision_language_model,
    "image": convert_stable_diffusion,
    "classifier": convert_image_classifier,
}


def _convert_text_encoder(model: Any, directory: Path) -> None:
    has_projection = hasattr(model, "text_projection")
    layers = [f"hidden_states.{index}" for index in range(model.config.num_hidden_layers + 1)]

    def encode_tokens(input_ids: Any) -> Any:
        output = model(input_ids, output_hidden_states=True)
        return *([output.text_embeds] if has_projection else []), output.last_hidden_state, *output.hidden_states

    tokens = {"input_ids": torch.ones(1, model.config.max_position_embeddings, dtype=torch.int64)}
    outputs = ["text_embeds"] * has_projection + ["last_hidden_state", *layers]
    _export_graph(model, encode_tokens, tokens, outputs, directory / "model.onnx")


def _convert_unet(unet: Any, latents: Any, source: Path, path: Path) -> None:
    config, length = unet.config, read_json(source / "text_encoder/config.json").get("max_position_embeddings", 77)
    inputs = {
        "sample": latents,
        "timestep": torch.ones(1),
        "encoder_hidden_states": torch.zeros(1, length, config.cross_attention_dim),
    }
    if config.time_cond_proj_dim:
        inputs["timestep_cond"] = torch.zeros(1, config.time_cond_proj_dim)
    if config.addition_embed_type == "text_time":
        pooled = config.projection_class_embeddings_input_dim - 6 * config.addition_time_embed_dim
        inputs |= {"text_embeds": torch.zeros(1, pooled), "time_ids": torch.zeros(1, 6)}

    def predict_noise(*values: Any) -> Any:
        named = dict(zip(inputs, values, strict=True))
        added = {name: named.pop(name) for name in ("text_embeds", "time_ids") if name in named}
        return unet(**named, added_cond_kwargs=added).sample

    _export_graph(unet, predict_noise, inputs, ["out_sample"], path, sample=[2, 3])


def _export_graph(
    model: Any, forward: Callable[..., Any], inputs: dict[str, Any], outputs: list[str], path: Path,
    **dynamic_axes: list[int],
) -> None:  # fmt: skip
    """Export `forward` to `path`, with its weights in one sibling file. `dynamic_axes` lists axes by input name."""

    class Traced(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: Any) -> Any:
            return forward(*values)

    axes = {name: {axis: f"{name}_{axis}" for axis in indices} for name, indices in dynamic_axes.items()}
    parts_directory = path.with_suffix(".parts")  # above 2 GB, PyTorch writes one file per tensor
    parts_directory.mkdir(parents=True)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Traced().eval(), tuple(inputs.values()), str(parts_directory / path.name), input_names=list(inputs),
            output_names=outputs, dynamic_axes=axes, opset_version=_OPSET, dynamo=False,
        )  # fmt: skip
    onnx_ir.save(onnx_ir.load(parts_directory / path.name), path, external_data=f"{path.name}_data")
    shutil.rmtree(parts_directory)


def _copy_config_files(source: Path, directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    for path in source.iterdir():
        if path.suffix in (".json", ".txt", ".jinja", ".model") and ".index" not in path.suffixes:
            shutil.copyfile(path, directory / path.name)
