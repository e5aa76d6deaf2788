"""Edits a shipped law at random: new fields, and layers of random arithmetic that use them."""

import random
import re

WIDTHS = [1, 8, 8, 8, 16, 32, 64]
SITES = {
    "ports": ["%a", "%b"],
    "carriers": ["%first", "%second"],
    "faces": ["%plus", "%minus"],
    "plaquettes": ["%plus", "%minus"],
    "seams": ["%seam"],
    "glue_seams": ["%seam"],
}
TOTAL = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "minui", "maxsi", "maxui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"]
SHIFTS = ["shli", "shrsi", "shrui"]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
# The fields that the run sets, or that are counters.
UNREADABLE = ["ticks", "current_events", "descent_events"]

# A field's name, domain, width and bound, which is 0 if it has none.
Field = tuple[str, str, int, int]


class RandomLayer:
    """Writes the ops of one layer. With `is_risky`, some of them may stop the run."""

    def __init__(self, rng: random.Random, name: str, is_risky: bool) -> None:
        self.rng, self.name, self.is_risky = rng, name, is_risky
        self.lines = ["%a, %b = oph.ends %seam", "%plus, %minus = oph.faces %seam"]
        self.lines.append("%first, %second = oph.carriers %seam")
        self.values = [("%coin", 8)]
        self.define(1, "oph.on_screen %seam")

    def __str__(self) -> str:
        body = "".join(f"  {line}\n" for line in self.lines)
        return f"oph.layer @{self.name}(%seam: !oph.site, %coin: i8) {{\n{body}}}\n"

    def define(self, width: int, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        self.values.append((name, width))
        return name

    def constant(self, width: int, value: int) -> str:
        half = 1 << (width - 1)
        name = self.define(width, f"arith.constant {(value + half) % (2 * half) - half} : i{width}")
        self.values.pop()
        return name

    def pick_number(self, width: int) -> int:
        half = 1 << (width - 1)
        numbers = [self.rng.randint(-3, 9), self.rng.randrange(-half, half), -half, half - 1]
        return (self.rng.choices(numbers, [6, 2, 1, 1])[0] + half) % (2 * half) - half

    def pick(self, width: int) -> str:
        """An earlier value, more often a recent one, cast to `width`."""
        name, own = self.rng.choice(self.values[self.rng.choice([0, -4]) :])
        if own == width:
            return name
        cast = "trunci" if own > width else self.rng.choice(["extsi", "extui"])
        return self.define(width, f"arith.{cast} {name} : i{own} to i{width}")

    def pick_operand(self, width: int) -> str:
        if self.rng.random() < 0.3:
            return self.constant(width, self.pick_number(width))
        return self.clamp(width) if self.rng.random() < 0.3 else self.pick(width)

    def pick_condition(self) -> str:
        return f" if {self.pick(1)}" if self.rng.random() < 0.5 else ""

    def apply(self, width: int, op: str, a: str, b: str) -> str:
        return self.define(width, f"arith.{op} {a}, {b} : i{width}")

    def takes_risk(self) -> bool:
        return self.is_risky and self.rng.random() < 0.15

    def read(self, field: Field) -> None:
        name, domain, width, _ = field
        self.define(width, f"oph.read @{name}[{self.rng.choice(SITES[domain])}] : i{width}")

    def divide(self, width: int) -> None:
        a, b = self.pick_operand(width), self.pick_operand(width)
        if not self.takes_risk():
            # Neither 0 nor -1, but of either sign.
            b = self.apply(width, "andi", b, self.constant(width, self.rng.choice([-3, 5, 13])))
            b = self.apply(width, "ori", b, self.constant(width, self.rng.choice([1, 4])))
        self.apply(width, self.rng.choice(DIVISIONS), a, b)

    def clamp(self, width: int) -> str:
        """A value whose range the compiler can know."""
        low, high = sorted(self.pick_number(width) for _ in range(2))
        raised = self.apply(width, "maxsi", self.pick(width), self.constant(width, low))
        return self.apply(width, "minsi", raised, self.constant(width, high))

    def probe(self) -> None:
        """Tallies a costly function of the latest value. If that becomes a table, it covers only
        the range that the compiler infers."""
        value, width = self.values[-1]
        if width > 1:
            rest = self.apply(width, "remui", value, self.constant(width, 61))
            self.tally("probes", rest, width)

    def compute(self) -> None:
        rng, width = self.rng, self.rng.choice(WIDTHS)
        kind = rng.choices(
            ["total", "divide", "shift", "compare", "select", "table", "wide"],
            [8, 4, 2, 3, 2, 2, 1],
        )[0]
        if kind == "divide" and (width > 1 or self.takes_risk()):
            return self.divide(width)
        a, b = self.pick_operand(width), self.pick_operand(width)
        if kind == "shift":
            if not self.takes_risk():
                b = self.apply(width, "andi", b, self.constant(width, width - 1))
            self.apply(width, rng.choice(SHIFTS), a, b)
        elif kind == "compare":
            self.define(1, f"arith.cmpi {rng.choice(PREDICATES)}, {a}, {b} : i{width}")
        elif kind == "select":
            self.define(width, f"arith.select {self.pick(1)}, {a}, {b} : i{width}")
        elif kind == "table" and width == 8 and rng.random() < 0.3:
            self.define(32, f"oph.cost {a}")
        elif kind == "table":
            result = rng.choice(WIDTHS)
            table = [self.pick_number(result) for _ in range(rng.choice([1, 2, 3, 7, 300]))]
            self.define(result, f"oph.lookup {a} in {table} : i{width} -> i{result}")
        elif kind == "wide":
            op, name = rng.choice(["addui", "mulsi", "mului"]), f"%v{len(self.lines)}"
            types = f"i{width}, i1" if op == "addui" else f"i{width}"
            self.lines.append(f"{name}:2 = arith.{op}_extended {a}, {b} : {types}")
            self.values += [(f"{name}#0", width), (f"{name}#1", 1 if op == "addui" else width)]
        else:
            op = rng.choice(TOTAL)
            # The promise may be false, and must change nothing.
            promise = " overflow<nsw, nuw>" if op in TOTAL[:3] and rng.random() < 0.2 else ""
            self.apply(width, op, a, b + promise)

    def write(self, field: Field) -> None:
        name, domain, width, bound = field
        if domain == "carriers":
            return self.lines.append(f"oph.add @{name} += {self.pick(width)} : i{width}")
        sites = self.rng.sample(SITES[domain], self.rng.randint(1, len(SITES[domain])))
        values = [self.pick(width) for _ in sites]
        if bound and not self.takes_risk():
            values = [self.apply(width, "remui", v, self.constant(width, bound)) for v in values]
        target = f"@{name}[{', '.join(sites)}]"
        self.lines.append(
            f"oph.write {target} = {', '.join(values)} : i{width}{self.pick_condition()}"
        )

    def tally(self, name: str, value: str, width: int) -> None:
        self.lines.append(f'oph.tally "{name}" += {value} : i{width}{self.pick_condition()}')


def pick_field(rng: random.Random, name: str) -> Field:
    domain, width = rng.choice([*SITES]), rng.choice(WIDTHS[1:])
    bound = rng.choice([0, 0, 0, 1, 2, 3, 4, 6, 8, 17, 32, 128]) if domain != "carriers" else 0
    return name, domain, width, bound


def edit_law(rng: random.Random, law: str) -> str:
    own = [pick_field(rng, f"own{number}") for number in range(rng.randint(0, 5))]
    for name, domain, width, bound in own:
        law += f"oph.field @{name} on {domain} : i{width}{f' below {bound}' if bound else ''}\n"
    declared = re.findall(r"^oph.field @(\w+) on (\w+) : i(\d+)", law, re.M)
    readable = [
        (name, domain, int(width), 0)
        for name, domain, width in declared
        if name not in UNREADABLE and (domain != "carriers" or name == "watched")
    ]

    is_risky, layers = rng.random() < 0.2, []
    for number in range(count := rng.randint(1, 3)):
        layer = RandomLayer(rng, f"random{number}", is_risky)
        if number > 0:
            layer.define(1, f'oph.use "bit" from @random{rng.randrange(number)} : i1')
        if rng.random() < 0.3:
            layer.define(64, "oph.option kappa : i64")
        written = own[number::count]
        for field in [*rng.sample(readable, 3), *(f for f in own if f[1] != "carriers")]:
            layer.read(field)
        for _ in range(rng.choice([3, 10, 25])):
            layer.compute()
            if rng.random() < 0.4:
                layer.probe()
        for field in written:
            layer.write(field)
        share = rng.choice([0.1, 0.3, 1])
        for place, (value, width) in enumerate([*layer.values]):
            if rng.random() < share:
                layer.tally(f"sum{place % 20}", value, width)
        if layer.takes_risk():
            layer.lines.append(f'oph.require {layer.pick(1)}, "a surprise"')
        layer.lines.append(f'oph.export "bit" = {layer.pick(1)} : i1')
        layers.append(str(layer))
    law += "".join(rng.sample(layers, count))

    if rng.random() < 0.5:
        steering = f'%bit = oph.use "bit" from @random{count - 1} : i1\n'
        steering += (
            "  %flip = arith.extui %bit : i1 to i8\n  %toss = arith.xori %coin, %flip : i8\n"
        )
        law = re.sub(r"(%biased = arith.addi %\w+), %coin", rf"{steering}  \1, %toss", law)
    if rng.random() < 0.08:
        # The law now and then keeps a current to itself, or makes load.
        cheat = f'%cheats = oph.use "bit" from @random{count - 1} : i1\n  '
        write = "oph.write @load[%a, %b] = %ya, %yb : i8"
        leak = "%kept = arith.select %cheats, %xb, %yb : i8\n  " + write.replace("%yb", "%kept")
        law = law.replace(write, cheat + rng.choice([f"{write} if %cheats", leak]))
    if rng.random() < 0.2:
        step = f"%step = arith.constant {rng.choice([2, 3, 11])} : i32\n"
        law = re.sub(r"(%depth = arith.addi %latest), %one", rf"{step}  \1, %step", law, count=1)
    return law


def sabotage(rng: random.Random, law: str) -> str:
    """Changes one op, as a fault of the compiler might."""
    op = rng.choice([*re.finditer(rf"(?<=arith\.)({'|'.join(TOTAL)})(?= [^<\n]*\n)", law)])
    other = rng.choice([name for name in TOTAL if name != op[0]])
    return law[: op.start()] + other + law[op.end() :]
