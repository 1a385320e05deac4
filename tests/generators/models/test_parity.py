"""Compare the ONNX back ends with the original PyTorch models."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from kumihan import KumihanError
from kumihan.generators.figures.procedural import ProceduralPicture
from kumihan.generators.model_options import ModelOptions
from kumihan.generators.models.content_filter import ContentFilter
from kumihan.generators.models.export import export_model
from kumihan.generators.models.hub import find_model_directory
from kumihan.generators.models.loading import load_model
from kumihan.generators.models.roles import Question, Refused

pytestmark = pytest.mark.models

TEXT_MODEL, CAPTION_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct"
TOKENS = 32


def load_backend(role, directory, **options):
    with load_model(role, str(directory), ModelOptions(**options)).acquire_backend() as backend:
        return backend


@pytest.fixture(scope="module")
def text_backend(exported):
    return load_backend("text", exported(TEXT_MODEL))


def test_greedy_text_generation_matches_pytorch(text_backend):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    source = find_model_directory(TEXT_MODEL)
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32),
        AutoTokenizer.from_pretrained(source),
    )
    truncated = []
    for prompt in ("Write an article about tea.", "「猫」について書いてください。", "What is the capital of France?"):
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
        )
        tokens = model.generate(**inputs, max_new_tokens=TOKENS, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        reply = text_backend.write(Question(prompt, 0, TOKENS, 0))
        assert reply.text == tokenizer.decode(tokens, skip_special_tokens=True) != ""
        truncated.append(reply.cut)
    assert truncated[0] and not truncated[-1]


def test_sampling_follows_the_seed(text_backend):
    first, repeated, other = (text_backend.write(Question("Tell a story.", seed, 12, 1)).text for seed in (0, 0, 1))
    assert first == repeated != other


def test_the_response_matches_the_json_schema(text_backend):
    fields = {"f1": {"type": "string", "maxLength": 20}, "f2": {"type": "string", "pattern": "^[0-9]{3}-[0-9]{4}$"}}
    schema = {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
    answer = json.loads(text_backend.write(Question("Tell a story.", 0, 60, 0.7, schema)).text)
    assert [*answer] == ["f1", "f2"] and answer["f2"].replace("-", "").isdigit()


def test_a_prompt_longer_than_the_context_is_refused(text_backend):
    with pytest.raises(Refused, match="context length is 8,192"):
        text_backend.write(Question("猫" * 9000, 0, 10, 0))


def test_an_unavailable_provider_does_not_fall_back_to_the_cpu(exported):
    with pytest.raises(KumihanError, match="no provider 'tpu', only cpu"):
        load_backend("text", exported(TEXT_MODEL), provider="tpu")


def test_greedy_captioning_matches_pytorch(exported):
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor

    source, backend = find_model_directory(CAPTION_MODEL), load_backend("caption", exported(CAPTION_MODEL))
    model = AutoModelForImageTextToText.from_pretrained(source, dtype=torch.float32)
    processor, prompt, answers = AutoProcessor.from_pretrained(source), "Describe this picture.", set()
    messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}]
    for kind, size in (("mountains", (640, 360)), ("flowers", (300, 500))):
        picture = Image.fromarray(ProceduralPicture(kind, size[0] / size[1], "colour", 1).draw(*size))
        text = processor.apply_chat_template(messages, add_generation_prompt=True)
        inputs = processor(text=text, images=[picture], return_tensors="pt", do_image_splitting=False)
        tokens = model.generate(**inputs, max_new_tokens=TOKENS, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        answers.add(answer := backend.describe(picture, Question(prompt, 0, TOKENS, 0)).text)
        assert answer == processor.decode(tokens, skip_special_tokens=True)
    assert len(answers) == 2  # the response depends on the image


@pytest.mark.parametrize(
    ("kind", "scheduler", "settings", "steps", "guidance"),
    [
        ("sd", "EulerDiscreteScheduler", {"timestep_spacing": "trailing"}, 1, 0),  # SD-Turbo
        ("sd", "EulerDiscreteScheduler", {"timestep_spacing": "trailing"}, 4, 0),
        ("sd", "EulerDiscreteScheduler", {"timestep_spacing": "leading", "prediction_type": "v_prediction"}, 5, 7.5),
        ("sd", "EulerDiscreteScheduler", {"timestep_spacing": "linspace"}, 5, 7.5),
        ("sd", "LCMScheduler", {}, 3, 0),  # LCM-LoRA
        ("lcm", "LCMScheduler", {}, 4, 8),
        ("xl", "EulerAncestralDiscreteScheduler", {"timestep_spacing": "trailing"}, 4, 0),  # SDXL-Turbo
        ("xl", "EulerDiscreteScheduler", {"timestep_spacing": "leading"}, 3, 5),
    ],
)
def test_the_sampler_matches_diffusers(exported, tmp_path, kind, scheduler, settings, steps, guidance):
    import diffusers
    import torch
    from tiny_models import BETAS, build_diffusion_pipeline

    pipeline, directory = build_diffusion_pipeline(kind), shutil.copytree(exported(kind), tmp_path / "model")
    pipeline.scheduler = getattr(diffusers, scheduler)(**BETAS, **settings)
    pipeline.scheduler.save_pretrained(directory / "scheduler")
    size, generator = {"width": 168, "height": 72}, torch.Generator().manual_seed(5)
    expected = pipeline(
        "a harbour", num_inference_steps=steps, guidance_scale=guidance, generator=generator, output_type="np", **size
    ).images[0]

    def sample_image(prompt):
        generator.manual_seed(5)
        sampler = load_backend("image", directory, steps=steps, guidance=guidance)
        return sampler.sample_pixels(prompt, lambda: torch.randn(1, 4, 18, 42, generator=generator).numpy())

    error = np.abs(sample_image("a harbour") - expected).max()
    print(f"largest difference: {error:.1e}")
    assert error < 2e-4
    assert np.abs(sample_image("two red foxes in snow") - expected).max() > 10 * error


def test_images_have_the_requested_aspect_and_depend_on_the_seed(exported):
    backend = load_backend("image", exported("sd"))
    assert [backend.draw("a cat", aspect, 0).size for aspect in (7 / 3, 1, 3 / 7)] == [(184, 80), (128, 128), (80, 184)]
    first, repeated, other = (backend.draw("a cat", 1, seed).tobytes() for seed in (0, 0, 1))
    assert first == repeated != other


def test_the_classifier_matches_pytorch(tmp_path):
    from tiny_models import save_classifier

    model, processor = save_classifier(tmp_path / "filter")
    directory = export_model(tmp_path / "filter", tmp_path / "onnx")
    for colour, reason in (("red", "blocked by the classifier"), ("green", None)):
        (picture := Image.new("RGB", (90, 60), colour)).save(path := tmp_path / f"{colour}.png")
        expected = model(**processor(images=[picture], return_tensors="pt")).logits.softmax(1)[0, 1].item()
        actual = load_backend("classifier", directory).predict_blocked_probability(picture)
        assert actual == pytest.approx(expected, abs=1e-5)
        # Given PyTorch weights, the filter exports them into the cache.
        content_filter = ContentFilter(ModelOptions(classifier=str(tmp_path / "filter")))
        assert content_filter.check_picture(path, generated=False) == reason
    with pytest.raises(KumihanError, match=r"none of `blocked_labels` is among its labels \(normal, nsfw\)"):
        load_backend("classifier", directory, blocked_labels=("gore",))


def test_graphs_load_through_hub_cache_symlinks(exported, tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots" / "main"
    blobs.mkdir()
    for index, path in enumerate(filter(lambda path: path.is_file(), exported("sd").rglob("*"))):
        (link := snapshot / path.relative_to(exported("sd"))).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(shutil.copy(path, blobs / str(index)))
    expected = load_backend("image", exported("sd")).draw("a cat", 1, 0)
    assert load_backend("image", snapshot).draw("a cat", 1, 0) == expected


def test_a_downloaded_model_resolves_offline(monkeypatch, tmp_path):
    directory = find_model_directory(TEXT_MODEL)
    monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert find_model_directory(TEXT_MODEL) == directory
    with pytest.raises(KumihanError, match="not available from the Hugging Face Hub"):
        find_model_directory("nobody/nothing")
