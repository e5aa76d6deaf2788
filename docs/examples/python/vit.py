"""Classifies a photograph with a pretrained ViT, in F16 and in calibrated FP8."""

import tilestack
import torch
from skimage import data
from transformers import AutoImageProcessor, AutoModelForImageClassification

name = "google/vit-base-patch16-224"
model = AutoModelForImageClassification.from_pretrained(name)
processor = AutoImageProcessor.from_pretrained(name)
photos = [data.chelsea(), data.astronaut(), data.coffee()]
cat, *others = processor(photos, return_tensors="pt").pixel_values.split(1)
expected = model(cat).logits[0].detach()
print("PyTorch:", model.config.id2label[int(expected.argmax())])

f16 = tilestack.compile(model, cat, precision="f16")
fp8 = tilestack.compile(model, cat, precision="fp8", calibrate=others)
for precision, program in ("F16", f16), ("FP8", fp8):
    logits = torch.from_numpy(program(cat)[0])
    cosine = torch.cosine_similarity(logits, expected, dim=0)
    print(f"{precision}:", model.config.id2label[int(logits.argmax())])
    print(f"  cosine {cosine:.6f}, {program.report['cycles']:,} simulated cycles")
