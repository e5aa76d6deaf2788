"""Runs MiniLM in F16 through torch.compile and from its ONNX file, and compares with PyTorch."""

from pathlib import Path

import tilestack
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoTokenizer

name = "sentence-transformers/all-MiniLM-L6-v2"
model = AutoModel.from_pretrained(name).requires_grad_(False)
sentences = ["A cat sleeps on the sofa.", "The kitten is taking a nap on a couch.", "Prices rose."]
batch = AutoTokenizer.from_pretrained(name)(sentences, padding=True, return_tensors="pt")
expected = model(**batch).last_hidden_state

programs: list[tilestack.Program] = []
options = {"precision": "f16", "on_compile": programs.append}
hidden = torch.compile(model, backend="tilestack", options=options)(**batch).last_hidden_state
results = {"torch.compile": (programs[0], hidden)}

path = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
program = tilestack.compile(path, batch, precision="f16")
results["ONNX"] = program, torch.from_numpy(program(batch)["last_hidden_state"])

mask = batch.attention_mask[..., None]
for way, (program, hidden) in results.items():
    cosine = torch.cosine_similarity((hidden * mask).sum(1), (expected * mask).sum(1)).min()
    print(f"{way}: cosine with PyTorch {cosine:.6f}, {program.report['cycles']:,} simulated cycles")
