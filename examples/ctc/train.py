"""A small CTC line recogniser, trained from scratch and exported to ONNX."""

import json
import time
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import torch
from data import ALPHABET, WIDTH, Line
from reader import HEIGHT, STRIDE
from torch import nn
from torch.nn import functional

BATCH_SIZE = 16  # strips, of about 14 characters each
SAMPLED_CLASS_COUNT = 768  # classes in each step's softmax: those of the batch, and random others
LEARNING_RATE = 3e-3


def _build_layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


class Recogniser(nn.Module):
    """Fully convolutional. The receptive field is about three characters, so it learns little language."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(_build_layer(*shape) for shape in ((1, 16), (16, 48, 2), (48, 64, 2), (64, 96), (96, 128, 2))),
            *(nn.Conv2d(128, 384, (HEIGHT // STRIDE, 3), padding=(0, 1), bias=False), nn.BatchNorm2d(384), nn.ReLU()),
            *(nn.Conv2d(384, 192, (1, 3), padding=(0, 1), bias=False), nn.BatchNorm2d(192)),
        )
        self.classifier = nn.Linear(192, len(ALPHABET))

    def extract_features(self, lines: torch.Tensor) -> torch.Tensor:
        return self.layers(lines).squeeze(2).transpose(1, 2)

    def forward(self, lines: torch.Tensor) -> torch.Tensor:
        return self.classifier(self.extract_features(lines))


def _compute_loss(model: Recogniser, batch: list[Line], rng: np.random.Generator, guidance: float) -> torch.Tensor:
    """Return the CTC loss over sampled classes. `guidance` weights an alignment loss from the character boxes."""
    device = model.classifier.weight.device
    codes = np.concatenate([strip.codes for strip in batch])
    present = np.union1d([0], codes)
    absent = np.setdiff1d(np.arange(len(ALPHABET)), present)
    sampled = rng.choice(absent, SAMPLED_CLASS_COUNT - len(present), replace=False)
    classes = torch.tensor(np.r_[present, sampled], device=device)
    bias = model.classifier.bias[classes]
    bias[len(present) :] += np.log(len(absent) / (SAMPLED_CLASS_COUNT - len(present)))  # correct for the sampling rate

    lines = torch.tensor(np.stack([strip.ink for strip in batch])[:, None], device=device) / 255
    with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
        features = model.extract_features(lines.contiguous(memory_format=torch.channels_last))
        scores = functional.linear(features, model.classifier.weight[classes], bias)
    log_probs, targets = scores.float().log_softmax(2), torch.tensor(present.searchsorted(codes), device=device)
    lengths, frames = [len(strip.codes) for strip in batch], WIDTH // STRIDE
    loss = functional.ctc_loss(log_probs.transpose(0, 1), targets, [frames] * BATCH_SIZE, lengths, 0, "sum", True)
    loss = loss / len(codes)
    if guidance > 0:
        centres = (np.concatenate([strip.spans for strip in batch]).mean(axis=1) // STRIDE).astype(int)
        loss -= guidance * log_probs[np.arange(BATCH_SIZE).repeat(lengths), centres.clip(0, frames - 1), targets].mean()
    return loss


def _has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def train_model(strips: Iterator[Line], steps: int, seed: int, output: Path) -> None:
    torch.manual_seed(seed)
    rng, started = np.random.default_rng(seed), time.process_time()
    model = Recogniser().to("cuda" if torch.cuda.is_available() else "cpu", memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1, cycle_momentum=False)
    losses = []
    for step in range(1, steps + 1):
        loss = _compute_loss(model, list(islice(strips, BATCH_SIZE)), rng, guidance=1 - 3 * step / steps)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % max(steps // 20, 1) == 0:
            print(f"{output.stem}: step {step}, loss {np.mean(losses):.3f}, {time.process_time() - started:.0f} CPU s")
            losses.clear()
    _export_onnx(model.cpu().eval(), output)


def _export_onnx(model: Recogniser, output: Path) -> None:
    names = {"input_names": ["lines"], "dynamic_axes": {"lines": {0: "batch", 3: "width"}}}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(model, (torch.zeros(1, 1, HEIGHT, WIDTH),), output, dynamo=False, **names)
    graph = onnx.load(output)
    onnx.helper.set_model_props(graph, {"alphabet": json.dumps(ALPHABET)})
    onnx.save(graph, output)
