"""Executes a law op by op, as docs/reference/oph.md defines them, with no pass in between.

A value is an array with an element for each attempt of a batch. An i1 is an int8 of 0 or -1.
"""

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

DOMAINS = ["ports", "carriers", "faces", "plaquettes", "seams", "glue_seams"]
SIGNED = {1: np.int8, 8: np.int8, 16: np.int16, 32: np.int32, 64: np.int64}
UNSIGNED = {8: np.uint8, 16: np.uint16, 32: np.uint32, 64: np.uint64}
COMPARISONS = [operator.eq, operator.ne, *[operator.lt, operator.le, operator.gt, operator.ge] * 2]
FIRST_UNSIGNED_COMPARISON = 6

# Ops whose names end in "ui" get their operands unsigned.
ARITHMETIC: dict[str, Callable[..., Array]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "divsi": lambda a, b: (a - np.fmod(a, b)) // b,
    "divui": operator.floordiv,
    "floordivsi": operator.floordiv,
    "trunci": lambda a: a,
    "bitcast": lambda a: a,
    "select": np.where,
    **dict.fromkeys(["shrsi", "shrui"], operator.rshift),
    **dict.fromkeys(["minsi", "minui"], np.minimum),
    **dict.fromkeys(["maxsi", "maxui"], np.maximum),
    **dict.fromkeys(["remsi", "remui"], np.fmod),
    **dict.fromkeys(["ceildivsi", "ceildivui"], lambda a, b: a // b + (a % b != 0)),
    **dict.fromkeys(["extsi", "extui"], lambda a: a),
}


class LawFailure(Exception):
    """The law did what stops a run."""


def wrap(values: Array, width: int) -> Array:
    narrow: Array = values.astype(SIGNED[width], copy=False)
    return -(narrow & 1) if width == 1 else narrow


def unsigned(values: Array, width: int) -> Array:
    return (values & 1).view(np.uint8) if width == 1 else values.view(UNSIGNED[width])


@dataclass
class Op:
    name: str
    operands: list[str]
    results: list[str]
    attributes: dict[str, Any]
    # Of the operands, then of the results; a site's is 0.
    widths: list[int]


def parse_attributes(text: str) -> dict[str, Any]:
    attributes: dict[str, Any] = {}
    for key, value in re.findall(r'(\w+) = ("[^"]*"|\[.*?\]|[^,<]*(?:<.*?>)?)', text):
        if value.startswith("array<"):
            attributes[key] = [int(entry) for entry in value[10:-1].split(",")]
        elif value[0] in '"[-0123456789':
            attributes[key] = ast.literal_eval(value.partition(" : i")[0])
        else:
            attributes[key] = {"true": -1, "false": 0}.get(value, value.lstrip("@"))
    return attributes


class Law:
    """A law in MLIR's generic form: its fields, and its effects with the ops that they need."""

    def __init__(self, generic: str) -> None:
        self.fields: dict[str, dict[str, Any]] = {}
        self.ops: list[Op] = []
        self._sources: dict[str, Op] = {}
        self._aliases: dict[str, str] = {}
        effects, layer = [], ""
        for line in generic.splitlines():
            if arguments := re.match(r" *\^bb0\((%\w+): !oph.site, (%\w+)", line):
                self._aliases |= {arguments[1]: "seam", arguments[2]: "coin"}
            found = re.match(r' *(?:(%\w+)(:\d)? = )?"(?:oph|arith)\.(\w+)"\((.*?)\)(.*)', line)
            if not found:
                continue
            result, count, name, operands, rest = found.groups()
            results = [f"{result}#{i}" for i in range(int(count[1:]))] if count else [result]
            types = re.findall(r"i(\d+)|!oph.site", rest.rpartition(" : (")[2])
            attributes = parse_attributes(rest.rpartition("}>")[0])
            widths = [int(width or 0) for width in types]
            op = Op(name, re.findall(r"%[\w#]+", operands), results, attributes, widths)
            if name == "field":
                self.fields[attributes["sym_name"]] = attributes
            elif name == "layer":
                layer = attributes["sym_name"]
            elif name == "export":
                self._aliases[f"{layer} {attributes['name']}"] = op.operands[0]
            elif name == "use":
                self._aliases[result] = f"{attributes['layer']} {attributes['name']}"
            elif result:
                self._sources |= dict.fromkeys(results, op)
            else:
                effects.append(op)
        for effect in effects:
            effect.operands = [self._require(value) for value in effect.operands]
        self.effects = effects

    def _require(self, value: str) -> str:
        """Puts the ops that compute `value` in order, and returns the name it has there."""
        while value in self._aliases:
            value = self._aliases[value]
        if op := self._sources.get(value):
            op.operands = [self._require(operand) for operand in op.operands]
            self.ops.append(op)
            for result in op.results:
                del self._sources[result]
        return value


@dataclass
class Mesh:
    """The sizes of a universe, and each seam's ports and faces."""

    carriers: int
    faces: int
    a: Array
    b: Array
    plus: Array
    minus: Array

    def split_in_batches(self, seams: Array) -> list[Array]:
        """The positions of `seams`, in batches that share no port or face, so that it is the same
        to run the batches in order as to run the attempts in order."""
        on_port, on_face, numbers = [0] * (12 * self.carriers), [0] * self.faces, []
        sites = (column[seams].tolist() for column in (self.a, self.b, self.plus, self.minus))
        for a, b, plus, minus in zip(*sites, strict=True):
            number = 1 + max(on_port[a], on_port[b], on_face[plus], on_face[minus])
            on_port[a] = on_port[b] = on_face[plus] = on_face[minus] = number
            numbers.append(number)
        order = np.argsort(numbers, kind="stable")
        return np.split(order, np.cumsum(np.bincount(numbers))[1:-1]) if numbers else []


@dataclass
class Reports:
    """What some attempts told the run. Each array has an element for each attempt, and an event's
    column "emitted" says which attempts have a row."""

    depth: Array
    # What each attempt added to the loads of its two ends.
    gains: Array
    events: dict[str, dict[str, Array]] = field(default_factory=dict)
    tallies: Counter[str] = field(default_factory=Counter)


class Machine:
    """A law with its state. Fields are numbered as in the dataset, and start at 0."""

    def __init__(self, law: Law, mesh: Mesh, kappa: int, register: bool, costs: list[int]) -> None:
        self.law, self.mesh, self.costs = law, mesh, costs
        self.options = [kappa, register]
        sizes = [12 * mesh.carriers, mesh.carriers, *[mesh.faces] * 2, *[len(mesh.a)] * 2]
        self.fields = {
            name: np.zeros(sizes[declared["domain"]], SIGNED[int(declared["type"][1:])])
            for name, declared in law.fields.items()
        }

    def run(self, seams: Array, coins: Array) -> Reports:
        reports = Reports(np.zeros(len(seams), np.int64), np.zeros((2, len(seams)), np.int64))
        for positions in self.mesh.split_in_batches(seams):
            values = {"seam": seams[positions], "coin": coins[positions].astype(np.int8)}
            for op in self.law.ops:
                results = self._compute(op, [values[name] for name in op.operands], values["seam"])
                values.update(zip(op.results, results, strict=True))
            ends = np.stack([self.mesh.a[values["seam"]], self.mesh.b[values["seam"]]])
            before = self.fields["load"][ends].astype(np.int64)
            for op in self.law.effects:
                operands = [values[name] for name in op.operands]
                self._apply(op, operands, values["seam"], positions, reports)
            reports.gains[:, positions] = self.fields["load"][ends] - before
        return reports

    def _is_on_screen(self, seam: Array) -> Array:
        return seam >= 30 * self.mesh.carriers

    def _compute(self, op: Op, operands: list[Array], seam: Array) -> list[Array]:
        mesh, width = self.mesh, op.widths[-1]
        match op.name:
            case "constant":
                result = np.full(len(seam), op.attributes["value"], SIGNED[width])
            case "read":
                return [self.fields[op.attributes["field"]][site] for site in operands]
            case "ends":
                return [mesh.a[seam], mesh.b[seam]]
            case "faces":
                return [mesh.plus[seam], mesh.minus[seam]]
            case "carriers":
                return [mesh.a[seam] // 12, mesh.b[seam] // 12]
            case "on_screen":
                result = self._is_on_screen(seam)
            case "recording":
                result = np.full(len(seam), True)
            case "option":
                result = np.full(len(seam), self.options[op.attributes["option"]])
            case "cost" | "lookup":
                table = np.array(op.attributes.get("table", self.costs))
                index = unsigned(operands[0], op.widths[0]).astype(np.uint64)
                result = table[np.minimum(index, np.uint64(len(table) - 1))]
            case _:
                return compute_arithmetic(op, operands)
        return [wrap(result, width)]

    def _apply(
        self, op: Op, operands: list[Array], seam: Array, positions: Array, reports: Reports
    ) -> None:
        name = op.attributes.get("field") or op.attributes.get("name", "")
        is_conditional = op.attributes.get("operandSegmentSizes", [len(operands) - 1])[-1]
        active = operands.pop() != 0 if is_conditional else np.full(len(seam), True)
        if op.name in ("tally", "emit"):
            widths = zip(operands, op.widths, strict=False)
            operands = [value & 1 if width == 1 else value for value, width in widths]
        match op.name:
            case "write":
                self._write(name, operands, active, seam)
            case "add":
                glue = self._is_on_screen(seam)
                np.add.at(self.fields[name], self.mesh.a[seam] // 12, operands[0])
                np.add.at(self.fields[name], self.mesh.b[seam[glue]] // 12, operands[0][glue])
            case "tally":
                total = reports.tallies[name] + sum(operands[0][active].tolist())
                reports.tallies[name] = (total + 2**63) % 2**64 - 2**63
            case "emit":
                columns = ["emitted", *op.attributes["columns"]]
                if name not in reports.events:
                    reports.events[name] = {key: np.zeros_like(reports.depth) for key in columns}
                for key, value in zip(columns, [active, *operands], strict=True):
                    reports.events[name][key][positions] = value
            case "depth":
                reports.depth[positions] = operands[0]
            case "require":
                if not operands[0].all():
                    raise LawFailure(op.attributes["message"])
            case _:
                raise NotImplementedError(op.name)

    def _write(self, name: str, operands: list[Array], active: Array, seam: Array) -> None:
        declared, count = self.law.fields[name], len(operands) // 2
        is_screen_only = DOMAINS[declared["domain"]] in ("plaquettes", "glue_seams")
        stored = active & self._is_on_screen(seam) if is_screen_only else active
        for site, value in zip(operands[:count], operands[count:], strict=True):
            bound = declared.get("bound")
            if bound and (active & ((value < 0) | (value > bound - 1))).any():
                raise LawFailure(f"@{name} is out of bounds")
            self.fields[name][site[stored]] = value[stored]


def compute_arithmetic(op: Op, operands: list[Array]) -> list[Array]:
    name, width = op.name, op.widths[0]
    if name.startswith("sh") and (unsigned(operands[1], width) >= width).any():
        raise LawFailure("a shift is too long")
    if "div" in name or "rem" in name:
        overflows = (operands[0] == -(2 ** (width - 1))) & (operands[1] == -1)
        if not operands[1].all() or (name.endswith("si") and overflows.any()):
            raise LawFailure("a division has no result")
    if "ui" in name or op.attributes.get("predicate", 0) >= FIRST_UNSIGNED_COMPARISON:
        operands = [unsigned(value, width) for value in operands]
    if name == "cmpi":
        return [wrap(COMPARISONS[op.attributes["predicate"]](*operands), 1)]
    if name.endswith("_extended"):
        a, b = (value.astype(object) for value in operands)
        exact = a + b if name == "addui_extended" else a * b
        halves = [(half % 2**64).astype(np.uint64) for half in (exact, exact >> width)]
        return [wrap(halves[0], width), wrap(halves[1], op.widths[-1])]
    return [wrap(ARITHMETIC[name](*operands), op.widths[-1])]
