"""Embeds sentences with a pretrained MiniLM in F16, and compares them with the first."""

import tilestack
import torch
from transformers import AutoModel, AutoTokenizer

name = "sentence-transformers/all-MiniLM-L6-v2"
model = AutoModel.from_pretrained(name, add_pooling_layer=False)
sentences = ["A cat sleeps on the sofa.", "The kitten is taking a nap on a couch.", "Prices rose."]
tokenizer = AutoTokenizer.from_pretrained(name)
batch = tokenizer(sentences, padding="max_length", max_length=64, return_tensors="pt")
ids, mask = batch.input_ids, batch.attention_mask

program = tilestack.compile(model, ids, mask, precision="f16")
# A sentence's direction is that of the sum of its tokens, without the padding.
embeddings = (torch.from_numpy(program(ids, mask)) * mask[..., None]).sum(1)
expected = (model(ids, mask).last_hidden_state.detach() * mask[..., None]).sum(1)

for sentence, embedding in zip(sentences, embeddings, strict=True):
    print(f"{torch.cosine_similarity(embedding, embeddings[0], dim=0):5.2f}  {sentence}")
cosine = torch.cosine_similarity(embeddings, expected).min()
print(f"cosine with PyTorch {cosine:.6f}, {program.report['cycles']:,} simulated cycles")
