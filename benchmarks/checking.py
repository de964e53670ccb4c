"""The checker beside Storm's sound mode, and at scale."""

import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

import ltlsynth as ls
from benchmarks.measuring import (
    IN_ORDER,
    corpus_rows,
    fastest,
    holed_grid,
    run_python,
    seconds,
    section,
    timed,
    write_drn,
)
from ltlsynth.logic.formula import atom

PATIENCE = 20
_STORM = """
import signal, sys, time, stormpy
path, constants, query, patience = sys.argv[1:]
if path.endswith(".drn"):
    model = stormpy.build_model_from_drn(path)
else:
    program = stormpy.parse_prism_program(path)
    program = stormpy.instantiate_constants(program, constants)[0] if constants else program
    model = stormpy.build_model(program, options=stormpy.BuilderOptions(build_full=True))
signal.alarm(int(patience))
for query in query.split(";"):
    started = time.perf_counter()
    (formula,) = stormpy.parse_properties(query)
    stormpy.model_checking(model, formula, only_initial_states=True, environment=stormpy.environments.sound())
    print("seconds", time.perf_counter() - started, flush=True)
"""
_SCALE = """
import resource, sys, time, ltlsynth as ls
from benchmarks.measuring import holed_grid
side, formula = int(sys.argv[1]), sys.argv[2]
ls.check(formula, holed_grid(5))
world, started = holed_grid(side, slip=0.2, slip_mode="sideways"), time.perf_counter()
from ltlsynth.api.finite import FiniteProblem
optimum = FiniteProblem(formula, world).checker.solve()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(optimum.product.graph.nodes, time.perf_counter() - started, peak)
"""


def _storm(path: Path, constants: str, formula: str, directions: tuple[str, ...]) -> list[float | None]:
    """Storm's seconds from a built model in each direction; None where it gives no answer in time."""
    text = str(ls.parse(formula).substitute(lambda name: atom(f"@{name}"))).replace("@", "")
    try:
        output = run_python(
            "-c", _STORM, path, constants, ";".join(f"P{way}=? [ {text} ]" for way in directions), PATIENCE
        )
    except subprocess.CalledProcessError as error:
        if error.returncode > 0:
            raise
        output = error.stdout
    times: list[float | None] = [float(line.split()[1]) for line in output.splitlines() if line.startswith("seconds")]
    return times + [None] * (len(directions) - len(times))


def against_storm(corpus: Path) -> str:
    rows, ratios, worst = [], [], 0.0
    ls.check(IN_ORDER, holed_grid(5))

    def compare(name: str, formula: str, model: ls.MDP, direction: str, theirs: float | None) -> None:
        ours = timed(ls.check, formula, model, direction=direction)[1]
        ours = fastest(lambda: ls.check(formula, model, direction=direction)) if ours < 1 else ours
        ratios.extend([theirs / ours] if theirs else [])
        verdict = (seconds(theirs), f"{theirs / ours:.2g}×") if theirs else (f"over {PATIENCE} s", "")
        rows.append((name, f"{model.num_states:,}", direction, seconds(ours), *verdict))

    for row in corpus_rows(corpus, "learning.tsv") + corpus_rows(corpus, "checking.tsv"):
        constants = row.get("constants", "")
        model = ls.load_model(corpus / row["model"], constants=dict([constants.split("=")]) if constants else None)
        for way in ("max", "min"):
            worst = max(
                worst,
                abs(ls.check(row["formula"], model, direction=way).probability - float(row[f"{way}_probability"])),
            )
        if "constants" in row:
            for way, theirs in zip(
                ("max", "min"), _storm(corpus / row["model"], constants, row["formula"], ("max", "min")), strict=True
            ):
                compare(Path(row["model"]).stem, row["formula"], model, way, theirs)
    on_corpus = geometric_mean(ratios)
    with tempfile.TemporaryDirectory() as folder:
        grids = [
            (40, "even", IN_ORDER),
            (100, "even", "!hole U c"),
            (100, "sideways", IN_ORDER),
            (500, "sideways", IN_ORDER),
            (500, "even", "!hole U c"),
        ]
        for side, mode, formula in grids:
            model = holed_grid(side, slip_mode=mode)
            (theirs,) = _storm(write_drn(model, Path(folder, "grid.drn")), "", formula, ("max",))
            compare(
                f"{side}×{side}, {mode} slip, {'three goals' if formula == IN_ORDER else 'one goal'}",
                formula,
                model,
                "max",
                theirs,
            )
    return section(
        "From a loaded model to a sound answer, translation included. The grids have 2% holes and slip 0.15.",
        ("model", "states", "direction", "ours", "Storm", "ratio"),
        rows,
        f"""The geometric mean of the ratios, where Storm answers, is {geometric_mean(ratios):.1f}×;
        on the four protocols alone, {on_corpus:.1f}×. Over the
        maxima and minima of
        both corpus tables, we differ from the stored answers by at most {worst:.1e}.""",
    )


def scale() -> str:
    rows, formula = [], "F (a & F (b & F (a & F c))) & G !hole"
    for side in (510, 1610):
        nodes, spent, memory = map(float, run_python("-c", _SCALE, side, formula).split())
        rows.append((f"{side}×{side}", f"{nodes:,.0f}", seconds(spent), f"{memory:.2f} GB"))
    method = (
        f"`{formula}` on a grid with 2% holes that slips sideways. Memory is the whole process' peak, the "
        "model included."
    )
    return section(method, ("grid", "product states", "time", "memory"), rows)
