"""PRISM, JANI and DRN files, built by Storm through stormpy."""

import ctypes
import itertools
import os
import re
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ltlsynth.arrays import Array, owners
from ltlsynth.errors import LtlSynthError, ModelError, require_extra, suggestion
from ltlsynth.files import read_text
from ltlsynth.models.mdp import MDP, ROUNDING, uniform_over

PRISM_ENDINGS = (".prism", ".nm", ".pm", ".sm")


def read_with_storm(path: Path, constants: Mapping[str, Any], rewards: str | None) -> tuple[MDP, Array | None]:
    """The model in a file. For a continuous-time chain: its jump chain, and each state's exit rate."""
    stormpy = require_extra("stormpy", "prism", f"reading {path.name}")
    with tempfile.TemporaryDirectory() as folder:
        clean, archive = Path(folder, "model" + path.suffix.lower()), Path(folder, "model.umb")
        clean.write_text(read_text(path), encoding="utf-8")
        try:
            with _silenced():
                model = _build(stormpy, clean, constants)
                kind = model.model_type.name
                if kind not in ("MDP", "DTMC", "CTMC") or model.supports_parameters or model.supports_uncertainty:
                    raise ModelError(f"it is a {kind} model; mdp, dtmc and ctmc with plain numbers are supported")
                options = stormpy.io.UmbExportOptions()
                options.compression = stormpy.io.CompressionMode.NO_COMPRESSION
                stormpy.io.export_to_umb(model, archive, options=options)
        except (RuntimeError, ValueError, LtlSynthError, stormpy.exceptions.StormError) as error:
            message = re.sub(r"^\w+Exception: ", "", str(error).strip()).replace(str(clean), path.name)
            raise ModelError(f"cannot build {path}: {message}") from None
        with tarfile.open(archive) as parts:
            mdp = _convert(model, parts, rewards, path)
    return mdp, np.array(model.exit_rates) if kind == "CTMC" else None


@contextmanager
def _silenced() -> Iterator[None]:
    """Storm logs to standard output, which belongs to the caller; its exceptions say the same."""
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)


def _build(stormpy: Any, path: Path, constants: Mapping[str, Any]) -> Any:
    if path.suffix == ".drn":
        if constants:
            raise ModelError("a DRN file has no constants")
        parsing = stormpy.io.DirectEncodingParserOptions()
        parsing.build_choice_labeling = True
        return stormpy.build_model_from_drn(path, options=parsing)
    if path.suffix == ".jani":
        program, _ = stormpy.parse_jani_model(path)
    else:
        program = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    undefined = [constant.name for constant in program.constants if not constant.defined]
    if extra := [name for name in constants if name not in undefined]:
        raise ModelError(f"it has no undefined constant {extra[0]!r} ({suggestion(extra[0], undefined)})")
    if missing := [name for name in undefined if name not in constants]:
        raise ModelError(f"it needs values for the constants {', '.join(missing)}")
    if constants:
        values = ",".join(f"{name}={str(value).lower()}" for name, value in constants.items())
        program, _ = stormpy.instantiate_constants(program, values)
    options = stormpy.BuilderOptions(build_full=True)
    options.set_build_choice_origins(False)
    options.set_add_out_of_bounds_state(True)
    model = stormpy.build_model(program, options=options)
    if model.labeling.contains_label("out_of_bounds") and not model.labeling.get_states("out_of_bounds").empty():
        options.set_add_out_of_bounds_state(False)
        options.set_exploration_checks(True)
        stormpy.build_model(program, options=options)  # names the update at fault
        raise ModelError("an update takes a variable out of its range")
    return model


def _convert(model: Any, parts: tarfile.TarFile, rewards: str | None, path: Path) -> MDP:
    """Read the transitions from Storm's binary export, which is far faster than walking its matrix."""
    members = set(parts.getnames())

    def column(name: str, dtype: str, default: Array) -> Array:
        file = parts.extractfile(f"{name}.bin") if f"{name}.bin" in members else None
        return default if file is None else np.frombuffer(file.read(), dtype)[: len(default) or None]

    count, choices, branches = model.nr_states, model.transition_matrix.nr_rows, model.transition_matrix.nr_entries
    choice_start = column("state-to-choices", "<u8", np.arange(count + 1)).astype(np.uint32)
    branch_start = column("choice-to-branches", "<u8", np.arange(choices + 1)).astype(np.uint32)
    successor = column("branch-to-target", "<u8", np.zeros(branches)).astype(np.uint32)
    probability, owner = column("branch-to-probability", "<f8", np.ones(branches)), owners(branch_start)
    totals = np.bincount(owner, np.where(probability < 0, np.nan, probability), choices)
    if len(wrong := np.flatnonzero(~(abs(totals - 1) <= ROUNDING))):
        state = int(owners(choice_start)[wrong[0]])
        place = model.state_valuations.to_string(state) if model.has_state_valuations() else state
        raise ModelError(
            f"{path}: in state {place}, the probabilities of an action sum to {totals[wrong[0]]:.6g}, not 1"
        )
    keep = probability > 0
    text = column("actions/choices/strings", "u1", np.zeros(0, np.uint8)).tobytes()
    cuts = column("actions/choices/string-mapping", "<u8", np.zeros(0, int))
    names = tuple(text[start:end].decode() or "-" for start, end in itertools.pairwise(cuts))
    earned = _choice_rewards(model, rewards, choice_start, path)
    return MDP(
        choice_start,
        np.searchsorted(owner[keep], np.arange(choices + 1)).astype(np.uint32),
        successor[keep],
        (probability / totals[owner])[keep],
        uniform_over(model.initial_states, count),
        {name: _mask(model, name) for name in sorted(model.labeling.get_labels() - {"out_of_bounds"})},
        _variables(model),
        names,
        column("actions/choices/values", "<u4", np.zeros(choices, np.uint32)) if names else None,
        None if earned is None else earned[owner[keep]],
    )


def _mask(model: Any, label: str) -> Array:
    mask = np.zeros(model.nr_states, bool)
    mask[np.fromiter(model.labeling.get_states(label), np.int64)] = True
    return mask


def _variables(model: Any) -> dict[str, Array]:
    if not model.has_state_valuations():
        return {}
    valuations = model.state_valuations
    variables = sorted(valuations.get_all_variables(), key=lambda variable: variable.name)
    return {
        variable.name: np.array(valuations.get_values_states(variable))
        for variable in variables
        if variable.has_boolean_type() or variable.has_integer_type()
    }


def _choice_rewards(model: Any, name: str | None, choice_start: Array, path: Path) -> Array | None:
    structures = model.reward_models
    if name is None:
        if len(structures) != 1:
            return None
        (name,) = structures
    if name not in structures:
        raise ModelError(f"{path} has no reward structure {name!r} ({suggestion(name, structures)})")
    structure, earned = structures[name], np.zeros(choice_start[-1])
    if structure.has_state_rewards:
        earned += np.array(structure.state_rewards)[owners(choice_start)]
    if structure.has_state_action_rewards:
        earned += np.array(structure.state_action_rewards)
    return earned
