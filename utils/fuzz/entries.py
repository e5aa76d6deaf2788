#!/usr/bin/python3
"""Compiles random models as several entry points, and compares each with upstream MLIR.

The entry points run a model as it is, for one result only, inside a loop, or just give back its
parameters. The exit status is 1 if any seed shows a fault.
"""

import argparse
from pathlib import Path

from campaign import Verdict, make_parser, run_campaign
from linalg_writer import Value, join
from models import ModelTrial


def list_types(values: list[Value]) -> str:
    return join(value.type for value in values)


class EntriesTrial(ModelTrial):
    def __init__(self, seed: int, folder: Path, options: argparse.Namespace) -> None:
        super().__init__(seed, folder, options)
        self.arguments = [v for name, (v, _) in self.model.inputs.items() if name.startswith("arg")]
        declared = zip(self.arguments, self.model.arguments, strict=True)
        self.parameters = [value for value, text in declared if "mid.parameter" in text]
        writers = dict(whole=self.whole, first=self.first, looped=self.looped, peek=self.peek)
        self.entries = self.random.sample(list(writers), self.random.randint(2, 3))
        self.result_counts: dict[str, int] = {}
        functions = "".join(self.define(name, *writers[name]()) for name in self.entries)
        callee = self.model.text.replace("func.func @main", "func.func private @main")
        self.source.write_text(functions + callee)
        # A loop carries copies of its inputs and results.
        self.bytes *= 2

    def define(self, name: str, body: str, results: list[Value]) -> str:
        self.result_counts[name] = len(results)
        arguments = join(
            f'{v.name}: {v.type} {{mid.name = "{v.name[1:]}"'
            + (", mid.parameter}" if v in self.parameters else "}")
            for v in self.arguments
        )
        return (
            f"func.func @{name}({arguments}) -> ({list_types(results)}) {{\n{body}\n"
            f"return {join(value.name for value in results)} : {list_types(results)}\n}}\n"
        )

    def name_results(self, prefix: str) -> list[Value]:
        return [Value(f"{prefix}{n}", v.shape, v.element) for n, v in enumerate(self.model.results)]

    def call(self, first: str) -> tuple[str, list[Value]]:
        results = self.name_results("%r#")
        operands = join([first, *(value.name for value in self.arguments[1:])])
        types = f"({list_types(self.arguments)}) -> ({list_types(results)})"
        return f"%r:{len(results)} = func.call @main({operands}) : {types}", results

    def whole(self) -> tuple[str, list[Value]]:
        return self.call("%arg0")

    def first(self) -> tuple[str, list[Value]]:
        body, results = self.whole()
        return body, results[:1]

    def peek(self) -> tuple[str, list[Value]]:
        chosen = [value for value in self.parameters if self.chance(0.5)]
        return "", [self.arguments[0], *chosen]

    def looped(self) -> tuple[str, list[Value]]:
        """Two copies of the first argument swap places, so that the loop cannot be left out."""
        x, (call, inner) = self.arguments[0], self.call("%a")
        blanks = self.name_results("%blank")
        types = list_types([x, x, *inner])
        # Doubling the counter hides the number of trips.
        step = self.random.choice(["arith.addi %n, %one", "arith.addi %n, %n"])
        initial = join(f"%old{n} = {value.name}" for n, value in enumerate(blanks))
        olds = [Value(f"%old{n}", v.shape, v.element) for n, v in enumerate(blanks)]
        lines = [f"{value.name} = tensor.empty() : {value.type}" for value in blanks]
        lines += [
            "%one = arith.constant 1 : i32",
            "%end = arith.constant 3 : i32",
            f"%y:{3 + len(inner)} = scf.while (%n = %one, %a = %arg0, %b = %arg0, {initial})"
            f" : (i32, {types}) -> (i32, {types}) {{",
            "%more = arith.cmpi slt, %n, %end : i32",
            f"scf.condition(%more) %n, %a, %b, {join(v.name for v in olds)} : i32, {types}",
            f"}} do {{ ^bb0(%n: i32, %a: {x.type}, %b: {x.type},",
            join(f"{value.name}: {value.type}" for value in olds) + "):",
            call,
            f"%next = {step} : i32",
            f"scf.yield %next, %b, %a, {join(v.name for v in inner)} : i32, {types} }}",
        ]
        results = [Value(f"%y#{3 + n}", v.shape, v.element) for n, v in enumerate(inner)]
        return "\n".join(lines), results

    def pick_options(self) -> tuple[list[str], list[str]]:
        kept = [f"--tiles={self.tiles}", f"--entry={','.join(self.entries)}"]
        if self.precision:
            kept.append(f"--precision={self.precision}")
        if self.calibrated:
            kept += [f"--calibrate={self.write_data(number)}" for number in (0, 1)]
        elif self.precision == "fp8":
            kept.append(f"--fp8-scale={self.random.choice([-4, -3, -2])}")
        return kept, []

    def may_refuse(self, errors: str, options: list[str]) -> bool:
        self.source = self.folder / "alone.mlir"
        self.source.write_text(self.model.text)
        return super().may_refuse(errors, options)

    def judge(self) -> Verdict:
        report = self.compile()
        verdicts = []
        for entry in report["entries"]:
            name = entry["name"]
            self.call_options, self.num_results = [f"--entry={name}"], self.result_counts[name]
            verdict = self.judge_calls(report, entry["predicted_cycles"])
            if verdict.kind != "agreed":
                return verdict
            verdicts.append(verdict)
        return verdicts[0]


if __name__ == "__main__":
    run_campaign(EntriesTrial, "entries", make_parser(__doc__, count=1000).parse_args())
