"""Diffusion samplers, configured from a diffusers `scheduler_config.json`.

All use latents of the form `clean + sigma * noise`, and differ only in their timesteps and step function.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

NoiseSource = Callable[[], np.ndarray]
# (latents, predicted clean latents, step index, noise source) -> next latents
Step = Callable[[np.ndarray, np.ndarray, int, NoiseSource], np.ndarray]

_SIGMA_DATA = 0.5  # of consistency models


class Schedule(NamedTuple):
    timesteps: np.ndarray
    sigmas: np.ndarray  # one per timestep, followed by 0
    initial_sigma: float  # standard deviation of the initial latents
    step: Step


def is_few_step(config: dict[str, Any]) -> bool:
    """Distilled models use the LCM scheduler or, like SD-Turbo, trailing timestep spacing."""
    return config["_class_name"] == "LCMScheduler" or config.get("timestep_spacing") == "trailing"


def build_schedule(config: dict[str, Any], steps: int) -> Schedule:
    """Other schedulers, such as PNDM and DDIM, are replaced by Euler with the model's training sigmas."""
    training_sigmas = _compute_training_sigmas(config)
    if config["_class_name"] == "LCMScheduler":
        return _build_consistency_schedule(config, training_sigmas, steps)
    spacing, count = config.get("timestep_spacing", "linspace"), len(training_sigmas)
    timesteps = {
        "linspace": np.linspace(count - 1, 0, steps),
        "leading": np.arange(steps)[::-1] * (count // steps) + config.get("steps_offset", 0),
        "trailing": np.round(count - np.arange(steps) * count / steps) - 1,
    }[spacing]
    sigmas = np.append(np.interp(timesteps, np.arange(count), training_sigmas), 0)

    def step_euler(latents: np.ndarray, clean: np.ndarray, index: int, noise: NoiseSource) -> np.ndarray:
        return clean + (latents - clean) * sigmas[index + 1] / sigmas[index]

    def step_ancestral(latents: np.ndarray, clean: np.ndarray, index: int, noise: NoiseSource) -> np.ndarray:
        sigma, next_sigma = sigmas[index : index + 2]
        sigma_down = next_sigma**2 / sigma
        return clean + (latents - clean) * sigma_down / sigma + noise() * np.sqrt(next_sigma**2 - sigma_down**2)

    initial_sigma = np.hypot(sigmas[0], spacing == "leading")
    step = step_ancestral if "Ancestral" in config["_class_name"] else step_euler
    return Schedule(timesteps, sigmas, initial_sigma, step)


def predict_clean_latents(config: dict[str, Any], latents: np.ndarray, output: np.ndarray, sigma: float) -> np.ndarray:
    kind = config.get("prediction_type", "epsilon")
    if kind == "v_prediction":
        return latents / (sigma**2 + 1) - output * sigma / np.hypot(sigma, 1)
    return latents - sigma * output if kind == "epsilon" else output


def _build_consistency_schedule(config: dict[str, Any], training_sigmas: np.ndarray, steps: int) -> Schedule:
    """Latent consistency models predict clean latents at each step, and add new noise for the next."""
    max_steps = config.get("original_inference_steps", 50)
    if steps > max_steps:
        raise ValueError(f"`steps` must be at most {max_steps}, not {steps}")
    timesteps = (max_steps - np.arange(steps) * max_steps // steps) * (len(training_sigmas) // max_steps) - 1
    sigmas = np.append(training_sigmas[timesteps], 0)

    def step_consistency(latents: np.ndarray, clean: np.ndarray, index: int, noise: NoiseSource) -> np.ndarray:
        timestep = timesteps[index] * config.get("timestep_scaling", 10.0)
        norm = np.hypot(timestep, _SIGMA_DATA)
        clean = clean * timestep / norm + latents / np.hypot(sigmas[index], 1) * (_SIGMA_DATA / norm) ** 2
        return clean + noise() * sigmas[index + 1]

    return Schedule(timesteps, sigmas, np.hypot(sigmas[0], 1), step_consistency)


def _compute_training_sigmas(config: dict[str, Any]) -> np.ndarray:
    """Return the sigma of each training timestep."""
    power = {"linear": 1, "scaled_linear": 2}.get(config.get("beta_schedule", "linear"))
    if power is None or config.get("trained_betas") or config.get("rescale_betas_zero_snr"):
        raise ValueError("only the linear noise schedules of Stable Diffusion are supported")
    first, last = np.array([config.get("beta_start", 1e-4), config.get("beta_end", 0.02)]) ** (1 / power)
    signal = np.cumprod(1 - np.linspace(first, last, config.get("num_train_timesteps", 1000)) ** power)
    return np.sqrt((1 - signal) / signal)
