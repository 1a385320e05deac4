"""Stable Diffusion and SDXL on ONNX Runtime, in the directory layout of Optimum and the Hub."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from transformers import AutoTokenizer

from ..model_options import ModelOptions
from .image_sizes import compute_image_size
from .model_directory import read_json
from .runtime import LOCAL_ONLY, Graph, wrap_errors
from .schedulers import NoiseSource, build_schedule, is_few_step, predict_clean_latents

_FEW_STEPS, _MANY_STEPS = 4, 25
_GUIDANCE = 7.5


class DiffusionBackend:
    def __init__(self, directory: Path, options: ModelOptions) -> None:
        self._directory = directory
        self._scheduler = read_json(directory / "scheduler/scheduler_config.json")
        unet, vae = read_json(directory / "unet/config.json"), read_json(directory / "vae_decoder/config.json")
        self._unet = Graph(directory / "unet/model.onnx", options)
        self._decoder = Graph(directory / "vae_decoder/model.onnx", options)
        self._encoders: list[tuple[Any, Graph]] = [
            (AutoTokenizer.from_pretrained(directory / f"tokenizer{suffix}", **LOCAL_ONLY),
             Graph(directory / f"text_encoder{suffix}/model.onnx", options))
            for suffix in ("", "_2") if (directory / f"text_encoder{suffix}").is_dir()
        ]  # fmt: skip
        self._is_xl = "text_embeds" in self._unet.shapes
        index = read_json(directory / "model_index.json")
        self._zero_negative_prompt = self._is_xl and index.get("force_zeros_for_empty_prompt", True)
        self._channels, self._guidance_size = unet["in_channels"], unet.get("time_cond_proj_dim")
        self._scaling, self._vae_factor = vae.get("scaling_factor", 0.18215), 2 ** (len(vae["block_out_channels"]) - 1)
        self._size_multiple = self._vae_factor * 2 ** (len(unet["block_out_channels"]) - 1)
        self._side = options.picture_side or unet["sample_size"] * self._vae_factor

        is_distilled = is_few_step(self._scheduler)
        self._schedule = build_schedule(self._scheduler, options.steps or (_FEW_STEPS if is_distilled else _MANY_STEPS))
        default_guidance = 0 if is_distilled and not self._guidance_size else _GUIDANCE
        self._guidance = default_guidance if options.guidance is None else options.guidance

    def draw(self, prompt: str, aspect: float, seed: int) -> Image.Image:
        width, height = compute_image_size(aspect, self._side, self._size_multiple)
        rng = np.random.default_rng(seed)
        shape = 1, self._channels, height // self._vae_factor, width // self._vae_factor
        with wrap_errors(self._directory, "failed"):
            pixels = self.sample_pixels(prompt, lambda: rng.standard_normal(shape))
            if not np.isfinite(pixels).all():
                raise ValueError("the image has non-finite values; export the model at full precision")
        return Image.fromarray(np.round(pixels * 255).astype(np.uint8))

    def sample_pixels(self, prompt: str, noise: NoiseSource) -> np.ndarray:
        """Return a (height, width, 3) array in [0, 1]. The shape of `noise()` determines the size."""
        timesteps, sigmas, initial_sigma, step = self._schedule
        latents = noise() * initial_sigma
        height, width = (side * self._vae_factor for side in latents.shape[2:])
        fixed = {"time_ids": [[height, width, 0, 0, height, width]], "timestep_cond": self._embed_guidance()}
        positive, negative = self._encode_prompt(prompt), None
        if self._guidance > 1 and not self._guidance_size:
            zeros = {name: value * 0 for name, value in positive.items()}
            negative = zeros if self._zero_negative_prompt else self._encode_prompt("")

        for index, (timestep, sigma) in enumerate(zip(timesteps, sigmas, strict=False)):
            inputs = {
                "sample": latents / np.hypot(sigma, 1),
                "timestep": np.full((1,) * len(self._unet.shapes["timestep"]), timestep),
            }
            output = self._unet.run_first_output(**inputs, **fixed, **positive)
            if negative:
                unguided = self._unet.run_first_output(**inputs, **fixed, **negative)
                output = unguided + self._guidance * (output - unguided)
            latents = step(latents, predict_clean_latents(self._scheduler, latents, output, sigma), index, noise)
        pixels = self._decoder.run_first_output(latent_sample=latents / self._scaling)[0]
        return (pixels.transpose(1, 2, 0).astype(np.float32) / 2 + 0.5).clip(0, 1)

    def _encode_prompt(self, prompt: str) -> dict[str, np.ndarray]:
        outputs = [
            encoder.run(input_ids=tokenizer([prompt], padding="max_length", truncation=True)["input_ids"])
            for tokenizer, encoder in self._encoders
        ]
        if not self._is_xl:
            return {"encoder_hidden_states": outputs[0]["last_hidden_state"]}
        layers = [[value for name, value in output.items() if name.startswith("hidden_states")] for output in outputs]
        states = np.concatenate([layer[-2] for layer in layers], axis=-1)
        return {"encoder_hidden_states": states, "text_embeds": outputs[-1]["text_embeds"]}

    def _embed_guidance(self) -> np.ndarray | None:
        """A latent consistency model takes the guidance scale as a sinusoidal embedding, and needs no negative pass."""
        if not self._guidance_size:
            return None
        angles = (self._guidance - 1) * 1000 * np.geomspace(1, 1e-4, self._guidance_size // 2)
        return np.concatenate([np.sin(angles), np.cos(angles)])[None]
