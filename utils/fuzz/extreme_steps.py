"""The steps of a random model whose numbers are far from 1, or are no numbers at all."""

from frontend_steps import FrontendSteps
from linalg_writer import MINUS_INFINITY, Value
from random_inputs import BOOLEAN, EXACT


class ExtremeSteps(FrontendSteps):
    def magnified(self, x: Value) -> Value:
        """Scales by a power of two, does work that commutes with that, and scales back."""
        bounded = self.map(x, "%r = math.tanh %x0 : T")
        axis, kept = self.row_axis(x)
        width, is_half = x.shape[axis], x.element == "f16"
        factor = 2.0 ** self.random.choice([-7, 9, 14] if is_half else [-50, -20, 20, 50])
        large = self.scale(bounded, factor)

        def mean(terms: Value) -> Value:
            body = f"%c = arith.constant {width}.0 : T; %r = arith.divf %x0, %c : T"
            return self.map(self.reduce(terms, kept), body)

        kind = self.random.choice(["mean", "maximum", "norm"])
        if kind == "norm":
            # As frontends write an RMS norm of F16, whose squares do not fit it.
            epsilon = min(factor**2 / 4, 2**15)
            body = (
                f"%c = arith.constant {epsilon:.8e} : T; %v = arith.addf %x0, %c : T; "
                "%r = math.rsqrt %v : T"
            )
            squares = self.map(large, "%r = arith.mulf %x0, %x0 : T")
            return self.combine("mulf", large, self.map(mean(squares), body), kept)
        lowest = MINUS_INFINITY[x.element]
        y = mean(large) if kind == "mean" else self.reduce(large, kept, "maximumf", lowest)
        return self.combine("addf", x, self.scale(y, 1 / factor), kept)

    def non_finite(self, x: Value) -> Value:
        """Puts NaN or infinities in, computes, and then gives each kind a number of its own."""
        lowest = int(MINUS_INFINITY[x.element], 16)
        highest = lowest ^ 1 << lowest.bit_length() - 1
        nan, plus, minus = (
            f"arith.constant {n:#x} : T" for n in (highest | highest >> 1, highest, lowest)
        )

        def spoil(clean: Value) -> Value:
            special = self.random.choice([nan, plus, minus])
            body = (
                f"%s = {special}; %c = arith.constant 1.5 : T; %hit = arith.cmpf ogt, %x1, %c : T; "
                "%r = arith.select %hit, %s, %x0 : T"
            )
            return self.map(clean, body, (self.source(x.shape, x.element, EXACT), range(x.rank)))

        y, name = spoil(x), self.random.choice(["addf", "maximumf", "minimumf", "maxnumf"])
        if self.chance(0.6):
            y = self.combine(name, y, spoil(self.source(x.shape, x.element)))
        elif name != "addf":
            y = self.reduce(y, self.row_axis(x)[1], name)
        else:
            y = self.map(y, f"%r = math.{self.random.choice(['tanh', 'absf', 'atan'])} %x0 : T")
        return self.map(
            y,
            f"%p = {plus}; %m = {minus}; %a = arith.constant 0.5 : T; "
            "%b = arith.constant 2.0 : T; %c = arith.constant -2.0 : T; "
            "%nan = math.isnan %x0 : T; %high = arith.cmpf oeq, %x0, %p : T; "
            "%low = arith.cmpf oeq, %x0, %m : T; %u = arith.select %nan, %a, %x0 : T; "
            "%v = arith.select %high, %b, %u : T; %r = arith.select %low, %c, %v : T",
        )

    def fully_masked(self, x: Value) -> Value:
        """Attention in which some heads see no key, with PyTorch's guard or a finite mask."""
        q = self.as_rank(x, 3)
        heads, queries, features = q.shape
        keys, element = self.extent(heads * max(queries, features)), x.element
        k, v = (self.source([heads, keys, features], element) for _ in range(2))
        scores = self.scale(self.matmul(q, self.transpose(k, [0, 2, 1])), 0.5 * features**-0.5)
        shown = self.source([heads, keys], "i1", BOOLEAN)
        shown = self.combine("andi", shown, self.source([heads], "i1", BOOLEAN), [0])
        guarded, replaces = self.chance(0.5), self.chance(0.5)
        # F16's rounding of a sum with a finite mask is not what the reference computes in F32.
        replaces |= element == "f16" and not guarded
        finite = "-65504.0" if element == "f16" else self.random.choice(["-1.0e9", "-3.3e38"])
        hidden = f"%h = arith.constant {MINUS_INFINITY[element] if guarded else finite} : {element}"
        if replaces:
            body = f"{hidden}; %r = arith.select %x1, %x0, %h : T"
            scores = self.map(scores, body, (shown, [0, 2]))
        else:
            body = f"%z = arith.constant 0.0 : {element}; %r = arith.select %x0, %z, %h : {element}"
            mask = self.map(shown, f"{hidden}; {body}", element=element)
            scores = self.combine("addf", scores, mask, [0, 2])
        weights = self.normalize_exponentials(scores, 2)
        if guarded:
            body = f"{hidden}; %r = arith.cmpf oeq, %x0, %h : T"
            gone = self.reduce(self.map(scores, body, element="i1"), [0, 1], "andi", "1")
            body = "%z = arith.constant 0.0 : T; %r = arith.select %x1, %z, %x0 : T"
            weights = self.map(weights, body, (gone, [0, 1]))
        return self.matmul(weights, v)
