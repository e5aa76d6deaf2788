"""Chats with SmolLM2-135M-Instruct on the simulated card. Each line of input is a message."""

import sys

import tilestack
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TextStreamer

name = "HuggingFaceTB/SmolLM2-135M-Instruct"
tokenizer = AutoTokenizer.from_pretrained(name)
generator = tilestack.TextGenerator(AutoModelForCausalLM.from_pretrained(name), precision="f16")
streamer = TextStreamer(tokenizer, skip_special_tokens=True)

messages = []
print("> ", end="", flush=True)
for line in sys.stdin:
    messages.append({"role": "user", "content": line.strip()})
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    if len(prompt) > generator.context:
        sys.exit(f"The chat has outgrown the context of {generator.context} tokens.")

    answer = []
    for token in generator.stream(prompt):
        answer.append(token)
        streamer.put(torch.tensor([token]))
    streamer.end()

    text = tokenizer.decode(answer, skip_special_tokens=True)
    messages.append({"role": "assistant", "content": text})
    cycles = generator.report["cycles_per_token"]
    print(f"({cycles:,.0f} simulated cycles a token)\n> ", end="", flush=True)
