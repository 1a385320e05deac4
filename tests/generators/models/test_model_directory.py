from kumihan.generators.models.hub import select_files
from kumihan.generators.models.model_directory import compute_fingerprint, get_model_name


def test_the_fingerprint_depends_on_weights_and_not_on_the_path(tmp_path):
    fingerprints = []
    for name, weights in (("a", b"\1"), ("b", b"\1"), ("c", b"\2")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.onnx.data").write_bytes(b"\0" * 500_000 + weights * 500_000)
        fingerprints.append(compute_fingerprint(tmp_path / name))
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_an_exported_directory_is_named_after_its_source_model(tmp_path):
    assert get_model_name(str(tmp_path), tmp_path) == tmp_path.name
    (tmp_path / "kumihan.json").write_text('{"format": 1, "model": "maker/small"}')
    assert get_model_name(str(tmp_path), tmp_path) == "maker/small"


def test_one_precision_of_a_repository_is_fetched_and_no_pickle_or_code():
    graphs = ["onnx/vision_encoder.onnx", "onnx/decoder_model_merged.onnx", "onnx/decoder_model_merged.onnx_data"]
    names = [
        "config.json",
        "model.safetensors",
        "pytorch_model.bin",
        "modeling.py",
        "onnx/vision_encoder_q4.onnx",
        *graphs,
    ]
    assert select_files(names, "caption") == ["config.json", *graphs]
    assert select_files(names, None) == ["config.json", "model.safetensors"]

    weights = "unet/diffusion_pytorch_model.safetensors"
    names = ["model_index.json", "sd_turbo.safetensors", weights, weights.replace(".", ".fp16.")]
    assert select_files(names, "image") == ["model_index.json", weights]


def test_a_language_models_graphs_are_fetched_only_if_genai_can_run_them():
    assert select_files(["genai_config.json", "model.onnx", "model.onnx.data"], "text")[1:] == [
        "model.onnx",
        "model.onnx.data",
    ]
    names = ["config.json", "model.safetensors", "onnx/model.onnx"]
    assert select_files(names, "text") == ["config.json", "model.safetensors"]
