"""The steps of a random model that slide windows: convolutions and poolings.

A layout is spelled as in the names of linalg's ops, with a letter for each dimension: n is the
batch, d, h and w the axes, g the groups, c the channels, and f or m the filters.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from linalg_writer import MINUS_INFINITY, Distribution, Operand, Value
from product_steps import ProductSteps
from random_inputs import spread

AXES = "dhw"
CONVOLUTIONS = (
    *("conv_1d_nwc_wcf", "conv_1d_ncw_fcw", "conv_3d_ndhwc_dhwcf", "conv_3d_ncdhw_fcdhw"),
    *("conv_2d_nhwc_hwcf", "conv_2d_nhwc_fhwc", "conv_2d_nchw_fchw", "conv_2d_nchw_fchw"),
    *("conv_2d_ngchw_gfchw", "conv_2d_ngchw_fgchw", "conv_2d_nhwgc_gfhwc"),
    *("depthwise_conv_1d_ncw_cw", "depthwise_conv_1d_nwc_wcm", "depthwise_conv_3d_ndhwc_dhwc"),
    *("depthwise_conv_2d_nhwc_hwc", "depthwise_conv_2d_nchw_chw", "depthwise_conv_2d_nhwc_hwcm"),
)


@dataclass
class Axis:
    inputs: int
    taps: int
    stride: int = 1
    dilation: int = 1

    @property
    def outputs(self) -> int:
        return (self.inputs - 1 - (self.taps - 1) * self.dilation) // self.stride + 1


Window = dict[str, Axis]


def get_attributes(window: Window) -> str:
    strides, dilations = zip(*((a.stride, a.dilation) for a in window.values()), strict=True)
    kind = f"tensor<{len(window)}xi64>"
    return (
        f"{{strides = dense<{list(strides)}> : {kind}, "
        f"dilations = dense<{list(dilations)}> : {kind}}}"
    )


def get_result_layout(image: str, weights: str) -> str:
    return image.replace("c", "f") if "f" in weights else image + "m" * ("m" in weights)


class WindowSteps(ProductSteps):
    def as_images(self, x: Value, layout: str) -> Value:
        """A reshaped `x` would seldom have several axes and many channels."""
        if x.rank == len(layout) or self.chance(0.3):
            return self.as_rank(x, len(layout))
        extents: dict[str, int] = {}
        for letter in self.random.sample(layout, len(layout)):
            most = 4 * self.most_elements // math.prod(extents.values())
            most = min(most, dict(n=3, g=4, c=80).get(letter, 20))
            extents[letter] = self.random.randint(1, max(most, 1))
        images = self.source([extents[letter] for letter in layout], x.element)
        return self.unary(images) if self.chance(0.5) else images

    def pad_axes(self, x: Value, layout: str, literal: str, least: int = 0, most: int = 3) -> Value:
        low, high = (
            [self.random.randint(least, most) * (d in AXES) for d in layout] for _ in range(2)
        )
        return self.padded(x, low, low if self.chance(0.6) else high, literal)

    def spread_axes(self, x: Value, layout: str) -> Value:
        """As a transposed convolution spreads its pixels among zeros."""
        steps = [self.random.randint(1, 3) if d in AXES else 1 for d in layout]
        low, high = ([self.random.randint(0, 3) * (d in AXES) for d in layout] for _ in range(2))
        shape = [
            (n - 1) * s + 1 + a + b for n, s, a, b in zip(x.shape, steps, low, high, strict=True)
        ]
        into = self.filled(shape, x.element)
        where = f"{into.name}{low} {list(x.shape)} {steps}"
        return self.op(
            f"tensor.insert_slice {x.name} into {where} : {x.type} into TYPE", shape, x.element
        )

    def slide(self, x: Value, layout: str, is_dense: bool = False) -> Window:
        window: Window = {}
        for letter, inputs in zip(layout, x.shape, strict=True):
            if letter in AXES:
                stride, dilation = (
                    1 if is_dense else self.random.choice([1, 1, 2, 3]) for _ in "sd"
                )
                longest = self.random.choice([3, 4, 9]) if len(window) < 2 else 3
                taps = self.random.randint(1, min(longest, (inputs - 1) // dilation + 1))
                window[letter] = Axis(inputs, taps, stride, dilation)
        return window

    def generic_window(
        self, window: Window, operands: Sequence[tuple[Value, str]], body: str
    ) -> Value:
        """As JAX writes it, of an image, weights and the start. Capitals are the loops of taps."""
        (x, image), (weights, taps), (into, result) = operands
        taps = "".join(d.upper() if d in AXES else d for d in taps)
        loops = sorted(set(image + taps + result))
        self.random.shuffle(loops)

        def index(d: str) -> int | str:
            if d not in window:
                return loops.index(d)
            output, tap = loops.index(d), loops.index(d.upper())
            return f"d{output} * {window[d].stride} + d{tap} * {window[d].dilation}"

        inputs: list[Operand] = [
            (x, [index(d) for d in image]),
            (weights, [loops.index(d) for d in taps]),
        ]
        return self.generic(len(loops), inputs, [(into, [loops.index(d) for d in result])], body)

    def convolve(self, x: Value, name: str, window: Window, filters: int = 0) -> Value:
        image, layout = name.split("_")[-2:]
        result = get_result_layout(image, layout)
        extents = dict(zip(image, x.shape, strict=True)) | {d: a.taps for d, a in window.items()}
        terms = math.prod(extents[d] for d in layout if d in AXES or d not in result and d in image)
        extents["f"] = filters or self.extent(max(x.size // extents["c"], terms))
        extents["m"] = self.random.randint(1, 3)
        weights = self.weights([extents[d] for d in layout], x.element, terms)
        shape = [window[d].outputs if d in window else extents[d] for d in result]
        into = self.filled(shape, self.random.choice([x.element, "f32"]))
        if self.chance(0.3):
            at = [result.index("f" if "f" in result else "c")]
            bias = self.source([shape[at[0]]], into.element, spread(0.3))
            into = self.combine("addf", into, bias, at)
        if name.startswith("generic"):
            body = "%p = arith.mulf %x0, %x1 : T; %r = arith.addf %x2, %p : T"
            if into.element != x.element:
                body = (
                    "%a = arith.extf %x0 : T to f32; %b = arith.extf %x1 : T to f32; "
                    "%p = arith.mulf %a, %b : f32; %r = arith.addf %x2, %p : f32"
                )
            y = self.generic_window(window, [(x, image), (weights, layout), (into, result)], body)
        else:
            y = self.named(f"{name} {get_attributes(window)}", [x, weights], into)
        return self.to_float(y, x.element)

    def convolution(self, x: Value) -> Value:
        name = self.random.choice(CONVOLUTIONS)
        if self.chance(0.25):
            shared = AXES[self.random.randrange(3) :] + "g" * self.chance(0.4) + "c"
            orders = ("".join(self.random.sample(shared + own, len(shared) + 1)) for own in "nf")
            name = f"generic_{'_'.join(orders)}"
        image = name.split("_")[-2]
        x, is_transposed = self.as_images(x, image), self.chance(0.2)
        if is_transposed and x.size <= self.most_elements:
            x = self.spread_axes(x, image)
        elif self.chance(0.7):
            x = self.pad_axes(x, image, "0.0" if self.chance(0.9) else "-1.5")
        return self.convolve(x, name, self.slide(x, image, is_transposed and self.chance(0.9)))

    def pool(self, x: Value, layout: str) -> Value:
        is_sum = self.chance(0.4)
        start = "0.0" if is_sum else MINUS_INFINITY[x.element]
        window = self.slide(x, layout)
        # Each window of a maximum must meet the input, or its result would not be near 1.
        if self.chance(0.6) and (is_sum or all(a.taps > 1 == a.dilation for a in window.values())):
            x = self.pad_axes(x, layout, self.random.choice([start, start, "-1.5"]), most=1)
            for letter, axis in window.items():
                axis.inputs = x.shape[layout.index(letter)]
        taps = self.empty([axis.taps for axis in window.values()], x.element)
        shape = [
            window[d].outputs if d in window else n for d, n in zip(layout, x.shape, strict=True)
        ]
        into = self.filled(shape, x.element, start if is_sum or self.chance(0.8) else "-1.5")
        if layout == "ncdhw" or self.chance(0.2):
            body = f"%r = arith.{'addf' if is_sum else 'maximumf'} %x2, %x0 : T"
            y = self.generic_window(
                window, [(x, layout), (taps, "".join(window)), (into, layout)], body
            )
        else:
            name = f"pooling_{layout}_{'sum' if is_sum else 'max'} {get_attributes(window)}"
            y = self.named(name, [x, taps], into)
        return self.scale(y, 1 / taps.size) if is_sum else y

    def pooling(self, x: Value) -> Value:
        layout = self.random.choice(["nwc", "ncw", "nhwc", "nchw", "nchw", "ndhwc", "ncdhw"])
        return self.pool(self.as_images(x, layout), layout)

    def batch_norm(self, x: Value, axis: int) -> Value:
        def vector(data: Distribution) -> Value:
            return self.parameter((x.shape[axis],), x.element, data)

        if self.chance(0.8):
            x = self.combine("subf", x, vector(spread(0.3)), [axis])
        root = self.random.choice(
            ["math.sqrt %v : T; %r = arith.divf", "math.rsqrt %v : T; %r = arith.mulf"]
        )
        body = (
            f"%c = arith.constant 0.001 : T; %v = arith.addf %x1, %c : T; %s = {root} %x0, %s : T"
        )
        x = self.map(x, body, (vector(Distribution(0.5, 2)), [axis]))
        if self.chance(0.8):
            x = self.combine("mulf", x, vector(spread(0.2, 1)), [axis])
        return self.combine("addf", x, vector(spread(0.3)), [axis]) if self.chance(0.8) else x

    def rectify(self, x: Value) -> Value:
        body = "%p = arith.cmpf ugt, %x0, %z : T; %r = arith.select %p, %x0, %z : T"
        body = self.random.choice([body, "%r = arith.maximumf %x0, %z : T"])
        return self.map(x, f"%z = arith.constant 0.0 : T; {body}")

    def convolution_block(self, x: Value) -> Value:
        """As in a ResNet or a MobileNet."""
        dense, depthwise = self.random.choice(
            [("nchw_fchw", "nchw_chw"), ("nhwc_hwcf", "nhwc_hwc")]
        )
        layout = dense[:4]
        y = x = self.as_images(x, layout)
        channels = layout.index("c")
        for left in reversed(range(self.random.randint(1, 3))):
            reach, is_depthwise = self.random.choice([0, 1, 1, 2]), left > 0 and self.chance(0.4)
            y = self.pad_axes(y, layout, "0.0", reach, reach)
            window = {d: Axis(y.shape[layout.index(d)], 2 * reach + 1) for d in "hw"}
            name = f"depthwise_conv_2d_{depthwise}" if is_depthwise else f"conv_2d_{dense}"
            y = self.convolve(y, name, window, 0 if left else x.shape[channels])
            y = self.batch_norm(y, channels) if self.chance(0.7) else y
            y = self.random.choice([self.rectify, self.rectify, self.gelu])(y) if left else y
        y = self.rectify(self.combine("addf", y, x))
        if self.chance(0.2):
            return self.scale(
                self.reduce(y, [0, channels]), y.shape[0] * y.shape[channels] / y.size
            )
        return self.pool(y, layout) if self.chance(0.4) else y
