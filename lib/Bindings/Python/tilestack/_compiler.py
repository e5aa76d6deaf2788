"""Compiles a PyTorch model, a JAX function, an ONNX file or MLIR."""

import difflib
import inspect
import json
import os
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import c_char_p, c_void_p
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from ._arrays import to_numpy, to_tensor
from ._library import (
    CompileOptions,
    Constant,
    StrPath,
    api,
    call_for_text,
    to_c_int,
    to_c_string,
)
from ._program import Program
from ._signature import Signature
from ._source import Source
from ._trees import flatten


class _ExportedProgram(Protocol):
    def module(self) -> Any: ...


Model = str | os.PathLike[str] | Callable[..., Any] | _ExportedProgram | Source

# The values of TilePrecision.
_PRECISIONS = {None: 0, "f16": 1, "fp8": 2, "f32": 4}
_FP8_CALIBRATED = 3


def _check_keywords(function: Callable[..., Any], keywords: Iterable[str]) -> None:
    """Catches a misspelt option, which a model that takes any keyword would ignore."""
    options = compile.__kwdefaults__ or {}
    for keyword in keywords:
        similar = difflib.get_close_matches(keyword, options, cutoff=0.8)
        if similar and keyword not in inspect.signature(function).parameters:
            raise TypeError(f"there is no option {keyword!r}; did you mean {similar[0]!r}?")


def check_options(options: Iterable[str], known: Sequence[str]) -> None:
    if unknown := [option for option in options if option not in known]:
        raise TypeError(f"there is no option {unknown[0]!r}; there are {', '.join(known)}")


def _export(
    model: Model, examples: Sequence[Any], keywords: Mapping[str, Any], parameters: Sequence[int]
) -> Source:
    if isinstance(model, Source):
        return model
    if isinstance(model, os.PathLike) and Path(model).suffix.lower() == ".onnx":
        from . import _onnx

        if parameters:
            raise TypeError("an ONNX file holds its own parameters")
        return _onnx.export(Path(model), examples, keywords)
    if isinstance(model, str) and model.lower().endswith((".mlir", ".onnx")) and "\n" not in model:
        raise TypeError(f"a str is MLIR text; for a file, give pathlib.Path({model!r})")
    if isinstance(model, str | os.PathLike):
        if keywords:
            raise TypeError(f"there is no option {next(iter(keywords))!r}")
        if examples:
            raise TypeError("MLIR states its own shapes, and takes no example inputs")
        if not isinstance(model, str):
            return Source(Path(model).read_bytes(), os.fspath(model), parameters)
        return Source(model.encode(), "model.mlir", parameters)

    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module | torch.export.ExportedProgram):
        from . import _torch

        if parameters:
            raise TypeError("a PyTorch model holds its own parameters")
        if isinstance(model, torch.export.ExportedProgram):
            return _torch.export_program(model, examples, keywords)
        return _torch.export(model, examples, keywords)
    if not callable(model):
        raise TypeError(
            "expected a torch.nn.Module, an ExportedProgram, a JAX function, MLIR or the Path of "
            f"an ONNX file, not {type(model)}"
        )
    if torch and any(isinstance(leaf, torch.Tensor) for _, leaf in flatten([examples, keywords])):
        raise TypeError("a function is compiled as JAX; put PyTorch code in a torch.nn.Module")
    from . import _jax

    return _jax.export(model, examples, keywords, parameters)


def _choose_precision(precision: str | None, has_scale: bool, has_samples: bool) -> int:
    if precision not in _PRECISIONS:
        raise ValueError(f"precision must be None, 'f32', 'f16' or 'fp8', not {precision!r}")
    if precision == "fp8" and has_scale == has_samples:
        raise ValueError("precision='fp8' needs either fp8_scale or calibrate")
    if precision != "fp8" and (has_scale or has_samples):
        raise ValueError("fp8_scale and calibrate need precision='fp8'")
    return _FP8_CALIBRATED if has_samples else _PRECISIONS[precision]


def _to_c_strings(texts: Sequence[StrPath]) -> tuple[Any, int]:
    return (c_char_p * len(texts))(*map(to_c_string, texts)), len(texts)


def _write_arrays(path: Path, arrays: Mapping[str, Any]) -> Path:
    # numpy.savez would take an array named `file` for its own argument.
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, to_numpy(value))
    return path


def _name_sample(sample: Any, signature: Signature | None) -> dict[str, Any]:
    if signature:
        return signature.bind(sample if type(sample) is tuple else [sample], {})
    # Only the compiler knows the names in MLIR. It prefers them to positions.
    leaves = [(name, leaf) for name, leaf in flatten(sample) if leaf is not None]
    arrays = {f"arr_{position}": leaf for position, (_, leaf) in enumerate(leaves)}
    return arrays | dict(leaves) if isinstance(sample, Mapping) else arrays


def _write_samples(
    options: CompileOptions, samples: Iterable[Any], source: Source, folder: Path
) -> None:
    paths = [
        _write_arrays(folder / f"sample{number}.npz", _name_sample(sample, source.signature))
        for number, sample in enumerate(samples)
    ]
    options.samples, options.num_samples = _to_c_strings(paths)
    options.sample_weights = to_c_string(_write_arrays(folder / "weights.npz", source.weights))


def check_output_path(path: StrPath | None) -> None:
    """Refuses a file that cannot be written, before a model is exported."""
    if path is not None:
        api.tileCheckOutputPath(to_c_string(path))


def _compile_source(source: Source, options: CompileOptions) -> Program:
    arrays = {key: to_numpy(value) for key, value in source.constants.items()}
    constants = [Constant(to_c_string(key), to_tensor(array)) for key, array in arrays.items()]
    options.constants = (Constant * len(constants))(*constants)
    options.num_constants = len(constants)
    options.source_name = to_c_string(source.name)
    options.parameters = to_c_string(",".join(map(str, source.parameters)))
    handle = c_void_p()
    report = json.loads(
        call_for_text(api.tileCompile, source.text, len(source.text), options, handle)
    )
    program = Program(handle, report, source.signature, source.unflatten)
    if "warning: " in report["diagnostics"]:
        warnings.warn(report["diagnostics"], stacklevel=3)
    return program


def compile(
    model: Model,
    /,
    *examples: Any,
    precision: Literal["f32", "f16", "fp8"] | None = None,
    fp8_scale: int | None = None,
    calibrate: Iterable[Any] | None = None,
    fp8_tolerance: float | None = None,
    parameters: Sequence[int] = (),
    weights: Mapping[str, Any] | None = None,
    entry: str | Sequence[str] | None = None,
    tiles: int | None = None,
    cards: int | None = None,
    max_trips: int | None = None,
    grids: Sequence[str] = (),
    host_replicates_inputs: bool = False,
    autotune: float = 0,
    plan: StrPath | None = None,
    save_plan: StrPath | None = None,
    amp_flags: StrPath | None = None,
    kwargs: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Program:
    """Compiles a model for the simulated C600.

    Args:
        model: A `torch.nn.Module`, a `torch.export.ExportedProgram`, a JAX function, MLIR text, or
            the `Path` of an MLIR or `.onnx` file.
        examples: Inputs for any model but MLIR. They fix shapes and types.
        precision: Narrows the model. By default its own types are kept.
        fp8_scale: The exponent by which every FP8 GEMM is scaled.
        calibrate: Samples to choose FP8 scales from. Each is one call's array, or a tuple of
            its arrays, without the parameters.
        fp8_tolerance: How far FP8 may move the samples' results, relative to their spread (0.1).
        parameters: The positions of the arguments that stay on the card between calls.
        weights: The values of parameters and elided constants, by name.
        entry: The MLIR function to compile, if several are public; or several, which share
            weights and state, and become the program's `entries`.
        tiles: Uses only this many tiles.
        cards: Cuts the model into a pipeline over this many cards.
        max_trips: A call fails if a loop that depends on data needs more trips (10,000).
        grids: For each GEMM in program order, a grid such as "4x92x4/4x1", or "auto".
        host_replicates_inputs: Lets the host write an input to every tile that needs it.
        autotune: The seconds to search for a better plan with exact schedules.
        plan: A file that `save_plan` wrote, to build instead of searching.
        save_plan: Where to write the choices that reproduce this build.
        amp_flags: A JSON file of the matrix unit's phase flags, as found on a card.
        kwargs: Examples by keyword, for those that have the name of an option.
        keywords: Other examples by keyword.

    Raises:
        TilestackError: With all that keeps the model from compiling.
    """
    options = api.tileGetDefaultCompileOptions()
    options.precision = _choose_precision(precision, fp8_scale is not None, calibrate is not None)
    options.fp8_scale = to_c_int("fp8_scale", fp8_scale or 0)
    if fp8_tolerance is not None:
        options.fp8_tolerance = fp8_tolerance
    if tiles is not None:
        options.tiles = to_c_int("tiles", tiles)
    if cards is not None:
        if cards < 1:
            raise ValueError(f"cards must be at least 1, not {cards}")
        options.cards = to_c_int("cards", cards)
    if max_trips is not None:
        if max_trips < 1:
            raise ValueError(f"max_trips must be at least 1, not {max_trips}")
        options.max_trips = to_c_int("max_trips", max_trips)
    options.entry = to_c_string(entry if isinstance(entry, str | None) else ",".join(entry))
    options.grids, options.num_grids = _to_c_strings([grids] if isinstance(grids, str) else grids)
    options.host_replicates_inputs = host_replicates_inputs
    options.autotune_seconds = autotune
    options.plan, options.save_plan = to_c_string(plan), to_c_string(save_plan)
    options.amp_flags = to_c_string(amp_flags)
    check_output_path(save_plan)

    if callable(model):
        _check_keywords(getattr(model, "forward", model), keywords)
    source = _export(model, examples, {**(kwargs or {}), **keywords}, parameters)
    source.weights.update(weights or {})
    with tempfile.TemporaryDirectory(prefix="tilestack-") as folder:
        if calibrate is not None:
            _write_samples(options, calibrate, source, Path(folder))
        program = _compile_source(source, options)
    program.set_weights(source.weights)
    return program
