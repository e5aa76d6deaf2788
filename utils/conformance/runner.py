"""Runs PyTorch modules through tilestack.compile, and counts those that agree with PyTorch."""

import argparse
import fnmatch
import gc
import hashlib
import json
import multiprocessing.connection
import os
import pickle
import signal
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import tilestack
import torch
from tilestack._torch import export
from torch.utils import _pytree as pytree

# A float may be off by the first of these times its size, and by the second times the size of the
# largest finite value in its tensor, or 1. NaNs, infinities and integers must be equal.
TOLERANCES = {
    torch.float16: (1e-2, 2e-3),
    torch.bfloat16: (4e-2, 2e-2),
    torch.float32: (1e-4, 1e-5),
    torch.float64: (1e-9, 1e-10),
}
# NumPy lacks these types.
WIDENED = {torch.bfloat16: torch.float32, torch.complex32: torch.complex64}
FAILURES = ("wrong", "refused", "crashed")
VERDICTS = ("right", *FAILURES, "not lowered", "no reference")
SECONDS = 120


class NoReference(Exception):
    """PyTorch gives nothing to compare with."""


@dataclass
class Case:
    model: torch.nn.Module
    examples: Sequence[Any]
    keywords: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)


Cases = Mapping[str, Callable[[], Case]]
Verdict = tuple[str, str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", help="run only the cases that match these patterns")
    folder = Path(__file__).parents[2] / "build/conformance" / Path(parser.prog).stem
    parser.add_argument("--folder", type=Path, default=folder, help="keeps verdicts and exports")
    parser.add_argument("--again", nargs="+", choices=VERDICTS, help="skip the other verdicts")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--tiles", type=int, default=8)


def _compare(got: Any, expected: torch.Tensor, precision: torch.dtype | None) -> str | None:
    """Says how a result is wrong."""
    rtol, atol = TOLERANCES.get(precision or expected.dtype.to_real(), (0, 0))
    want = expected.to(WIDENED.get(expected.dtype, expected.dtype)).numpy(force=True)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    close = got == want
    if want.dtype.kind in "fc":
        wide = want.astype(np.promote_types(want.dtype, np.float64))
        scale = np.abs(wide[np.isfinite(wide)]).max(initial=1)
        close = np.isclose(got, wide, rtol, atol * scale, equal_nan=True)
    if np.all(close):
        return None
    index = tuple(map(int, np.argwhere(~np.asarray(close))[0]))
    count = want.size - np.count_nonzero(close)
    return f"{count} of {want.size} differ; {list(index)} is {got[index]}, not {want[index]}"


def _get_expected(case: Case) -> list[torch.Tensor]:
    examples, keywords = pytree.tree_map_only(
        torch.Tensor, torch.clone, (case.examples, dict(case.keywords))
    )
    leaves = pytree.tree_leaves(case.model.eval()(*examples, **keywords))
    return [
        torch.as_tensor(leaf, dtype=torch.float64 if isinstance(leaf, float) else None)
        for leaf in leaves
        if leaf is not None
    ]


class Judge:
    """Gives the verdicts of one process."""

    def __init__(self, cases: Cases, options: argparse.Namespace) -> None:
        self._cases, self._options = cases, options
        sources = sorted(Path(tilestack.__file__).parent.rglob("*.py"))
        self._version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()
        self._is_lowered = False

    def serve(self, pipe: Any) -> None:
        tilestack.set_threads(1)
        while name := pipe.recv():
            # The limit is on processor time, which a busy machine does not stretch.
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            try:
                pipe.send(self._judge(name))
            except NoReference as reason:
                pipe.send(("no reference", str(reason)))
            except tilestack.TilestackError as error:
                pipe.send(("refused" if self._is_lowered else "not lowered", str(error)))
            except Exception as error:
                pipe.send(("crashed", repr(error)))

    def _export_once(self, name: str, *arguments: Any) -> Any:
        """Reuses the MLIR of an earlier run, if the Python package is unchanged."""
        path = self._options.folder / f"{name}.pickle"
        version, source = pickle.loads(path.read_bytes()) if path.exists() else (None, None)
        if version != self._version:
            source = export(*arguments)
            source.unflatten = None
            path.write_bytes(pickle.dumps((self._version, source)))
            path.with_suffix(".mlir").write_bytes(source.text)
        self._is_lowered = True
        return source

    def _compile(self, name: str, case: Case) -> tilestack.Program:
        """Few tiles are quick to plan for, but not every case fits them."""
        build = partial(tilestack.compile, case.model, *case.examples, kwargs=case.keywords)
        with mock.patch("tilestack._torch.export", partial(self._export_once, name)):
            try:
                return build(**case.options, tiles=self._options.tiles)
            except tilestack.TilestackError as error:
                if "does not fit" not in str(error):
                    raise
            return build(**case.options)

    def _judge(self, name: str) -> Verdict:
        self._is_lowered = False
        case = self._cases[name]()
        expected = _get_expected(case)
        results = self._compile(name, case)(*case.examples, **case.keywords)
        results = results if isinstance(results, tuple) else (results,)
        if len(results) != len(expected):
            return "wrong", f"{len(results)} results, not {len(expected)}"
        precision = torch.float16 if case.options.get("precision") else None
        for number, (got, want) in enumerate(zip(results, expected, strict=True)):
            if difference := _compare(got, want, precision):
                return "wrong", f"result {number}: {difference}"
        return "right", ""


def _judge_all(cases: Cases, options: argparse.Namespace) -> Iterator[tuple[str, Verdict]]:
    """Forks workers, which share the imports, and replaces those that crash."""
    torch.set_num_threads(1)
    # The first export takes seconds to set PyTorch up.
    export(torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.GELU()), [torch.ones(2)], {})
    gc.freeze()
    context = multiprocessing.get_context("fork")
    waiting = list(cases)[::-1]
    running: dict[Any, tuple[str, Any]] = {}

    def assign(pipe: Any, worker: Any) -> None:
        name = waiting.pop() if waiting else None
        pipe.send(name)
        if name:
            running[pipe] = name, worker

    while waiting or running:
        while waiting and len(running) < options.jobs:
            pipe, far_end = context.Pipe()
            worker = context.Process(
                target=Judge(cases, options).serve, args=[far_end], daemon=True
            )
            worker.start()
            far_end.close()
            assign(pipe, worker)
        ready: Any
        for ready in multiprocessing.connection.wait(running):
            name, worker = running.pop(ready)
            try:
                yield name, ready.recv()
                assign(ready, worker)
            except EOFError:
                worker.join()
                yield name, ("crashed", f"status {worker.exitcode}")


def run(cases: Cases, options: argparse.Namespace) -> Counter[str]:
    """Prints each failure and the counts, which take in the verdicts that `--again` keeps."""
    warnings.simplefilter("ignore")
    options.folder.mkdir(parents=True, exist_ok=True)
    path = options.folder / "verdicts.json"
    verdicts = json.loads(path.read_text()) if path.exists() else {}
    names = [n for n in cases if any(fnmatch.fnmatch(n, p) for p in options.names or ["*"])]
    if not names:
        raise SystemExit(f"no case matches {options.names}")
    kept = {n for n in verdicts if options.again and verdicts[n][0] not in options.again}
    try:
        for name, verdict in _judge_all({n: cases[n] for n in names if n not in kept}, options):
            verdicts[name] = verdict
            if verdict[0] in FAILURES:
                print(f"{name}: {verdict[0]}: {verdict[1].splitlines()[0][:300]}", flush=True)
    finally:
        path.write_text(json.dumps(verdicts, indent=1))
    counts = Counter(verdicts[name][0] for name in names)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS))
    return counts
