#!/usr/bin/env python3
"""Runs tiny Hugging Face models, with random weights, through tilestack.compile.

Fails unless every one agrees with PyTorch. Nothing is downloaded.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import runner
import torch
import transformers

Inputs = dict[str, Any]
VOCABULARY, LENGTH, WIDTH = 99, 12, 32


def draw_ids(length: int = LENGTH) -> torch.Tensor:
    return torch.randint(3, VOCABULARY, (2, length))


def unmasked_text() -> Inputs:
    return {"input_ids": draw_ids()}


def text() -> Inputs:
    """The second sequence is padded."""
    mask = torch.arange(LENGTH) < torch.tensor([[LENGTH], [LENGTH - 4]])
    return {"input_ids": draw_ids().where(mask, 1), "attention_mask": mask.long()}


def translation() -> Inputs:
    return {**text(), "decoder_input_ids": draw_ids(5)}


def image() -> Inputs:
    return {"pixel_values": torch.randn(1, 3, 32, 32)}


def spectrogram() -> Inputs:
    return {"input_features": torch.randn(2, 8, 32), "decoder_input_ids": draw_ids(5)}


def waveform() -> Inputs:
    return {"input_values": torch.randn(1, 400)}


# Configurations map these standard names to their own.
LAYERS = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4}
TOKENS = {"vocab_size": VOCABULARY, "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
ENCODER = {**LAYERS, **TOKENS, "intermediate_size": 64, "max_position_embeddings": 32}
DECODER = {**ENCODER, "num_key_value_heads": 2, "head_dim": 8}
VISION = {**LAYERS, "intermediate_size": 64, "image_size": 32, "patch_size": 8}
SEQUENCES = {
    **TOKENS,
    "d_model": WIDTH,
    "decoder_start_token_id": 2,
    **{f"{half}_layers": 2 for half in ("encoder", "decoder")},
    **{f"{half}_attention_heads": 4 for half in ("encoder", "decoder")},
    **{f"{half}_ffn_dim": 64 for half in ("encoder", "decoder")},
}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1]}

# By case: the class, its inputs and its configuration.
ARCHITECTURES: dict[str, tuple[str, Callable[[], Inputs], dict[str, Any]]] = {
    "albert": ("AlbertModel", text, {**ENCODER, "embedding_size": 16}),
    "bert": ("BertModel", text, ENCODER),
    "deberta-v2": (
        "DebertaV2Model",
        text,
        {**ENCODER, "relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    ),
    "distilbert": ("DistilBertModel", text, {**ENCODER, "hidden_dim": 64}),
    "electra": ("ElectraModel", text, {**ENCODER, "embedding_size": 16}),
    "modernbert": ("ModernBertModel", text, {**ENCODER, "local_attention": 8}),
    "mpnet": ("MPNetModel", text, ENCODER),
    "roberta": ("RobertaModel", text, ENCODER),
    "xlm-roberta": ("XLMRobertaForSequenceClassification", text, ENCODER),
    "bloom": ("BloomForCausalLM", text, {**LAYERS, **TOKENS}),
    "falcon": ("FalconForCausalLM", text, {**LAYERS, **TOKENS}),
    "gemma2": ("Gemma2ForCausalLM", text, {**DECODER, "sliding_window": 4}),
    "gpt2": ("GPT2LMHeadModel", text, ENCODER),
    "gpt-neox": ("GPTNeoXForCausalLM", text, ENCODER),
    "gptj": ("GPTJForCausalLM", text, {**ENCODER, "rotary_dim": 4}),
    "llama": ("LlamaForCausalLM", text, DECODER),
    "llama-without-mask": ("LlamaForCausalLM", unmasked_text, DECODER),
    "mistral": ("MistralForCausalLM", unmasked_text, {**DECODER, "sliding_window": 4}),
    "opt": ("OPTForCausalLM", text, {**ENCODER, "ffn_dim": 64, "word_embed_proj_dim": 16}),
    "phi": ("PhiForCausalLM", text, DECODER),
    "qwen3": ("Qwen3ForCausalLM", text, DECODER),
    "bart": ("BartModel", translation, {**SEQUENCES, "max_position_embeddings": 32}),
    "t5": ("T5ForConditionalGeneration", translation, {**LAYERS, **TOKENS, "d_kv": 8, "d_ff": 64}),
    "clip-text": ("CLIPTextModel", text, ENCODER),
    "convnext": ("ConvNextModel", image, {**STAGES, "num_stages": 2}),
    "dinov2": ("Dinov2Model", image, VISION),
    "mobilenet-v2": ("MobileNetV2Model", image, {"depth_multiplier": 0.1, "image_size": 32}),
    "resnet": ("ResNetModel", image, {**STAGES, "embedding_size": 8}),
    "siglip-vision": ("SiglipVisionModel", image, VISION),
    "swin": (
        "SwinModel",
        image,
        {"image_size": 32, "embed_dim": 8, "depths": [2, 1], "num_heads": [2, 2], "window_size": 4},
    ),
    "vit": ("ViTModel", image, VISION),
    "wav2vec2": (
        "Wav2Vec2Model",
        waveform,
        {
            **ENCODER,
            "conv_dim": [16, 16],
            "conv_kernel": [10, 3],
            "conv_stride": [5, 4],
            "num_conv_pos_embeddings": 8,
            "num_conv_pos_embedding_groups": 2,
        },
    ),
    "whisper": (
        "WhisperForConditionalGeneration",
        spectrogram,
        {**SEQUENCES, "num_mel_bins": 8, "max_source_positions": 16, "max_target_positions": 16},
    ),
}


def randomise(model: torch.nn.Module) -> None:
    """The default weights are so small, and so often 0 or 1, that they would hide mistakes."""
    for name, weight in model.named_parameters():
        if weight.ndim < 2:
            weight.data += torch.randn_like(weight) / 8
        elif "embed" not in name:
            weight.data = torch.randn_like(weight) / weight[0].numel() ** 0.5


def make_case(name: str, precision: str | None) -> runner.Case:
    class_name, draw_inputs, settings = ARCHITECTURES[name]
    torch.manual_seed(0)
    kind = getattr(transformers, class_name)
    model = kind(kind.config_class(**settings, use_cache=False))
    randomise(model)
    return runner.Case(model, (), draw_inputs(), {"precision": precision})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    runner.add_arguments(parser)
    parser.add_argument("--precision", choices=["f16"])
    options = parser.parse_args()

    # Imports here what the processes of all cases need.
    transformers.BertModel  # noqa: B018
    cases = {name: partial(make_case, name, options.precision) for name in ARCHITECTURES}
    counts = runner.run(cases, options)
    return int(counts["right"] < counts.total())


if __name__ == "__main__":
    sys.exit(main())
