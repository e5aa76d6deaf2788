"""The steps of a random model that keep state, or write at computed positions."""

from collections.abc import Iterator
from contextlib import contextmanager

from linalg_writer import FLOATS, Distribution, Shape, Value, join, to_hex
from parameter_steps import ParameterSteps
from random_inputs import BOOLEAN, EXACT


class StateSteps(ParameterSteps):
    def new_global(self, shape: Shape, element: str) -> Value:
        """Its initial value is absent, elided, or in the file."""
        state = Value(f"@state{len(self.globals)}", shape, element)
        data = EXACT if element in FLOATS else Distribution(0, 1, 1)
        initial = self.random.choice(["", "elided", "dense"][: 2 if element == "i1" else 3])
        if initial == "elided":
            initial = f"(dense_resource<__elided__> : {state.type})"
            self.inputs[state.name[1:]] = state, data
        elif initial:
            numbers = to_hex(data.draw(state, self.numbers), element)
            initial = f'(dense<"0x{numbers}"> : {state.type})'
        self.globals.append(
            f"ml_program.global private mutable {state.name}{initial} : {state.type}"
        )
        return state

    def load(self, state: Value) -> Value:
        return self.op(f"ml_program.global_load {state.name} : TYPE", state.shape, state.element)

    def store(self, state: Value, value: Value) -> None:
        self.lines.append(f"ml_program.global_store {state.name} = {value.name} : {state.type}")

    @contextmanager
    def somewhere(self) -> Iterator[None]:
        """In a branch, in a loop, or in neither."""
        place = self.random.choice(["", "", "then", "else", "loop"])
        if place == "loop":
            first, end, step = (self.scalar(n, "index") for n in (0, self.random.randint(1, 5), 1))
            self.lines.append(f"scf.for %n{len(self.lines)} = {first} to {end} step {step} {{")
        elif place:
            condition = self.read_scalar("i1", BOOLEAN)
            self.lines.append(f"scf.if {condition} {{" + " } else {" * (place == "else"))
        yield
        if place:
            self.lines.append("}")

    def next_position(self, largest: int) -> Value:
        """One that moves on each time that it is asked for."""
        counter = self.new_global((), "i32")
        now = self.load(counter)
        self.store(counter, self.map(now, "%c = arith.constant 3 : T; %r = arith.addi %x0, %c : T"))
        return self.map(now, f"%c = arith.constant {largest + 1} : T; %r = arith.remui %x0, %c : T")

    def offset(self, largest: int) -> str:
        if self.chance(0.2):
            return str(self.random.randint(0, largest))
        held = self.next_position(largest)
        number = self.op(f"tensor.extract {held.name}[] : {held.type}", (), "i32")
        return self.op(f"arith.index_cast {number.name} : i32 to index", (), "index").name

    def moving_box(self, part: Value, whole: Value) -> str:
        offsets, strides = [], []
        for size, extent in zip(part.shape, whole.shape, strict=True):
            strides.append(2 if 2 * size <= extent and self.chance(0.2) else 1)
            room = extent - 1 - (size - 1) * strides[-1]
            offsets.append(self.offset(room) if room else "0")
        return f"{whole.name}[{join(offsets)}] {list(part.shape)} {strides}"

    def write_into(self, whole: Value, part: Value) -> Value:
        text = f"tensor.insert_slice {part.name} into {self.moving_box(part, whole)}"
        return self.op(f"{text} : {part.type} into TYPE", whole.shape, whole.element)

    def remembered(self, x: Value) -> Value:
        """Gives what an earlier call stored, or this one."""
        state = self.new_global(x.shape, x.element)
        old = self.load(state)
        with self.somewhere():
            name = "addf" if x.element in FLOATS else "xori"
            mixed = self.combine(name, x, self.load(state))
            self.store(state, self.scale(mixed, 0.5) if x.element in FLOATS else mixed)
        return self.combine(name, x, old if self.chance(0.5) else self.load(state))

    def cached(self, x: Value) -> Value:
        """Writes `x`, or a corner of it, into a larger global. Gives all or part of that."""
        shape, sizes = list(x.shape), list(x.shape)
        for axis in {self.axis(x) for _ in range(self.random.randint(1, 2))}:
            sizes[axis] = min(shape[axis], self.random.choice([1, 1, 2, 5]))
            shape[axis] += self.random.randint(0, 3)
        state = self.new_global(tuple(shape), x.element)
        old = self.load(state)
        for _ in range(self.random.randint(1, 2)):
            corner = f"{x.name}{[0] * x.rank} {sizes} {[1] * x.rank}"
            part = self.op(f"tensor.extract_slice {corner} : {x.type} to TYPE", sizes, x.element)
            if self.chance(0.25):
                carried = [self.load(state)]
                with self.loop(self.random.randint(2, 70), carried):
                    carried[0] = self.write_into(carried[0], part)
                self.store(state, carried[0])
            else:
                with self.somewhere():
                    self.store(state, self.write_into(self.load(state), part))
            if self.chance(0.3):
                sizes[self.axis(x)] = 1
        whole = old if self.chance(0.2) else self.load(state)
        text = f"tensor.extract_slice {self.moving_box(x, whole)} : {whole.type} to TYPE"
        return self.op(text, x.shape, x.element)

    def scattered(self, x: Value) -> Value:
        """A scatter of either frontend, whose target is state."""
        state = self.new_global(x.shape, x.element)
        scatter = self.random.choice([self.torch_scatter, self.jax_scatter])
        updated = scatter(self.load(state))
        self.store(state, updated)
        return self.combine("addf" if x.element in FLOATS else "xori", x, updated)

    def cached_product(self, x: Value) -> Value:
        """Multiplies by a cache of earlier rows, as attention does."""
        rows = self.as_rank(x, 3)
        heads, _, depth = rows.shape
        slots = self.random.choice([8, 19, 32, 70])
        if heads * slots * max(rows.shape[1:]) > 4 * self.most_elements:
            return x
        state = self.new_global((heads, slots, depth), x.element)
        sizes = [heads, min(rows.shape[1], self.random.choice([1, 1, 3])), depth]
        corner = f"{rows.name}[0, 0, 0] {sizes} [1, 1, 1] : {rows.type}"
        part = self.op(f"tensor.extract_slice {corner} to TYPE", sizes, x.element)
        cache = self.write_into(self.load(state), part)
        self.store(state, cache)
        scores = self.matmul(rows, self.transpose(cache, [0, 2, 1]))
        y = self.map(self.scale(scores, depth**-0.5), "%r = math.asinh %x0 : T")
        y = self.scale(self.matmul(y, cache), slots**-0.5)
        return self.shaped_as(self.map(self.combine("addf", y, rows), "%r = math.asinh %x0 : T"), x)
