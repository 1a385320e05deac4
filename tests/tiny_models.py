"""Models with random weights, small enough to build and export in seconds. These need PyTorch."""

import string

import torch
from diffusers import AutoencoderKL, EulerDiscreteScheduler, StableDiffusionPipeline, StableDiffusionXLPipeline
from diffusers import UNet2DConditionModel as UNet
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection, CLIPTokenizer

BETAS = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear", "steps_offset": 1}


def build_diffusion_pipeline(kind):
    """`kind` is "sd" (the architecture of SD-Turbo), "lcm" (which has a guidance embedding) or "xl"."""
    torch.manual_seed(0)
    words = [*string.ascii_lowercase, *(f"{letter}</w>" for letter in string.ascii_lowercase)]
    vocabulary = {word: index for index, word in enumerate([*words, "<|startoftext|>", "<|endoftext|>"])}
    tokenizer = CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=77)
    text = CLIPTextConfig(
        vocab_size=len(vocabulary), hidden_size=16, intermediate_size=32, num_hidden_layers=2, num_attention_heads=2,
        projection_dim=16, bos_token_id=len(words), eos_token_id=len(words) + 1,
    )  # fmt: skip
    unet_options = {
        "sd": {"cross_attention_dim": 16, "use_linear_projection": True},
        "lcm": {"cross_attention_dim": 16, "time_cond_proj_dim": 16},
        "xl": {"cross_attention_dim": 32, "addition_embed_type": "text_time", "addition_time_embed_dim": 4}
        | {"projection_class_embeddings_input_dim": 40},
    }[kind]
    unet = UNet(
        sample_size=32, block_out_channels=(8, 16), layers_per_block=1, norm_num_groups=4, attention_head_dim=2,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"), up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        **unet_options,
    )  # fmt: skip
    vae = AutoencoderKL(
        block_out_channels=(8, 8, 8), norm_num_groups=4,
        down_block_types=("DownEncoderBlock2D",) * 3, up_block_types=("UpDecoderBlock2D",) * 3,
    )  # fmt: skip
    modules = {"vae": vae.eval(), "unet": unet.eval(), "tokenizer": tokenizer}
    modules["text_encoder"] = CLIPTextModel(text).eval()
    modules["scheduler"] = EulerDiscreteScheduler(**BETAS, timestep_spacing="trailing")
    if kind == "xl":
        second = CLIPTextModelWithProjection(text).eval()
        return StableDiffusionXLPipeline(**modules, text_encoder_2=second, tokenizer_2=tokenizer, add_watermarker=False)
    return StableDiffusionPipeline(
        **modules, safety_checker=None, feature_extractor=None, requires_safety_checker=False
    )


def save_classifier(directory):
    """Save a classifier that labels red images nsfw, and return the model and its processor."""
    from transformers import ResNetConfig, ResNetForImageClassification, ViTImageProcessorPil

    config = ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1], layer_type="basic")
    config.id2label = {0: "normal", 1: "nsfw"}
    model, processor = (
        ResNetForImageClassification(config).eval(),
        ViTImageProcessorPil(size={"height": 32, "width": 32}),
    )
    with torch.no_grad():
        for name, weights in model.named_parameters():
            if "normalization" not in name:
                weights.zero_()
        model.resnet.embedder.embedder.convolution.weight[0, :, 3, 3] = torch.tensor([1.0, -1, -1])
        model.classifier[1].weight[1, 0], model.classifier[1].bias[0] = 2, 4
    model.save_pretrained(directory)
    processor.save_pretrained(directory)
    return model, processor
