"""Classifies photographs with a pretrained ResNet-50, in F16 and in calibrated FP8."""

import tilestack
import torch
from skimage import data
from transformers import AutoImageProcessor, AutoModelForImageClassification

name = "microsoft/resnet-50"
model = AutoModelForImageClassification.from_pretrained(name)
processor = AutoImageProcessor.from_pretrained(name)
photos = [data.chelsea(), data.coffee(), data.stereo_motorcycle()[0]]
photos += [data.astronaut(), data.rocket(), data.immunohistochemistry()]
images, others = processor(photos, return_tensors="pt").pixel_values.split(3)
expected = model(images).logits.detach()
print("PyTorch:", [model.config.id2label[int(top)] for top in expected.argmax(1)])

f16 = tilestack.compile(model, images, precision="f16")
fp8 = tilestack.compile(model, images, precision="fp8", calibrate=[others])
for precision, program in ("F16", f16), ("FP8", fp8):
    logits = torch.from_numpy(program(images))
    cosine = torch.cosine_similarity(logits, expected).min()
    print(f"{precision}:", [model.config.id2label[int(top)] for top in logits.argmax(1)])
    print(f"  least cosine {cosine:.6f}, {program.report['cycles']:,} simulated cycles")
