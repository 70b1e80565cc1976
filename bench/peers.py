"""Times prismfem beside DOLFINx and MFEM on the cube, and checks that their answers agree.

usage: peers.py FOLDER [N]

FOLDER keeps the peers (about 4 GB, installed from conda-forge with micromamba) and the meshes.
"""
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

from runs import BENCH, CORES, Document, median_run, print_table, prismfem, timed, wall_time, warm_build

REPEATS = 5
RANK_COUNTS = sorted({1, min(4, CORES), CORES})
PACKAGES = {"dolfinx": ["fenics-dolfinx=0.11", "mpich", "python-gmsh"], "mfem": ["mfem=4.8", "mpich"]}

# Each peer is timed with every solver here and credited with its best. The multigrid is our own choice.
MULTIGRID = "-ksp_type bcgs -pc_type hypre " + " ".join(
    f"-pc_hypre_boomeramg_{option}"
    for option in (
        "coarsen_type HMIS",
        "interp_type ext+i",
        "P_max 4",
        "strong_threshold 0.5",
        "agg_nl 1",
        "no_CF",
        "relax_type_down SOR/Jacobi",
        "relax_type_up backward-SOR/Jacobi",
    )
)
BICGSTAB, GMRES = "-ksp_type bcgs -pc_type bjacobi", "-ksp_type gmres -pc_type bjacobi"
SOLVERS = {
    ("dolfinx", "A"): [BICGSTAB, MULTIGRID],
    ("dolfinx", "B"): [GMRES, BICGSTAB],
    ("mfem", "A"): ["amg"],
    ("mfem", "B"): ["ilu"],
}


@dataclass
class Entrant:
    """One way to run one program on one case."""

    program: str
    case: str
    ranks: int
    run: Callable[[], Document]
    runs: list[Document]


def install(folder: Path) -> None:
    for peer, packages in PACKAGES.items():  # apart, since they need different versions of hypre
        if not (folder / peer / "conda-meta").exists():
            subprocess.run(
                ["micromamba", "create", "-y", "-p", folder / peer, "-c", "conda-forge", *packages],
                check=True,
            )
    mfem = folder / "mfem"
    subprocess.run(
        [
            "g++",
            "-std=c++17",
            "-O3",
            "-march=native",
            f"-I{mfem}/include",
            BENCH / "drivers" / "mfem_cube.cpp",
            f"-L{mfem}/lib",
            f"-Wl,-rpath,{mfem}/lib",
            "-lmfem",
            "-lHYPRE",
            "-lmpi",
            "-o",
            folder / "mfem_cube",
        ],
        check=True,
    )


def cube(folder: Path, n: int, version: str) -> Path:
    path = folder / f"cube{n}-{version}.msh"
    if not path.exists():
        subprocess.run(
            [
                "gmsh",
                "-3",
                "-v",
                "1",
                "-setnumber",
                "n",
                str(n),
                "-bin",
                "-format",
                version,
                BENCH / "cube.geo",
                "-o",
                path,
            ],
            check=True,
        )
    return path


def problem_on_file(folder: Path, name: str, n: int) -> Path:
    """One of our cases, reading the peers' mesh in place of its box."""
    path = folder / f"{name}.xml"
    text = (BENCH / path.name).read_text().replace('value="73"', f'value="{n}"')
    path.write_text(re.sub(r"<box [^>]*>", f'<file path="{cube(folder, n, "msh41").name}"/>', text))
    return path


def run_ours(problem: Path, ranks: int) -> Document:
    run = prismfem("solve", problem, "--no-cache", "--device", "cpu", ranks=ranks)
    return {
        "wall": run["wall"],
        "first": run["seconds"]["system"],
        "solve": run["seconds"]["solve"],
        "again": warm_build(problem, "--device", "cpu", ranks=ranks)["seconds"]["system"],
        "iterations": run["solver"]["iterations"],
        "mib": run["peak_memory_mib"],
        "integral": run["results"]["total"],
        "max": run["solution"]["max"],
    }


def run_peer(folder: Path, peer: str, n: int, case: str, solver: str, ranks: int) -> Document:
    """A peer assembles twice, to time the warm assembly; that and micromamba come off its wall time."""
    tools = folder / peer / "bin"
    program = (
        [tools / "python", BENCH / "drivers" / "dolfinx_cube.py", cube(folder, n, "msh41")]
        if peer == "dolfinx"
        else [folder / "mfem_cube", cube(folder, n, "msh22")]
    )
    activated = ["micromamba", "run", "-p", folder / peer]
    run = timed([*activated, "mpiexec", "-n", ranks, *program, case, solver], OMP_NUM_THREADS="1")
    return {**run, "wall": run["wall"] - run["again"] - timed([*activated, "echo", "{}"])["wall"]}


def list_entrants(folder: Path, n: int) -> list[Entrant]:
    entrants = []
    for case in "AB":
        for ranks in RANK_COUNTS:
            ours = partial(run_ours, problem_on_file(folder, case.lower(), n), ranks)
            entrants.append(Entrant("prismfem", case, ranks, ours, []))
            entrants += [
                Entrant(peer, case, ranks, partial(run_peer, folder, peer, n, case, solver, ranks), [])
                for peer in PACKAGES
                for solver in SOLVERS[peer, case]
            ]
    return entrants


def best_solver(entrants: list[Entrant], program: str, case: str, ranks: int) -> Document:
    """The median run with the fastest solver, and the median warm assembly over all of them."""
    fitting = [e for e in entrants if (e.program, e.case, e.ranks) == (program, case, ranks)]
    again = sorted(run["again"] for entrant in fitting for run in entrant.runs)
    fastest = min((median_run(entrant.runs) for entrant in fitting), key=wall_time)
    return {**fastest, "again": again[len(again) // 2]}


def report(entrants: list[Entrant]) -> None:
    keys = ["wall", "first", "again", "solve", "iterations", "mib"]
    best = {
        (program, case, ranks): best_solver(entrants, program, case, ranks)
        for case in "AB"
        for program in ("prismfem", *PACKAGES)
        for ranks in RANK_COUNTS
    }
    print_table(
        "Seconds, and peak memory of all ranks",
        [
            "program",
            "case",
            "ranks",
            "whole process",
            "first build",
            "warm build",
            "solve",
            "iterations",
            "MiB",
        ],
        (
            [*name, *(round(run[key]) if key == "mib" else run[key] for key in keys)]
            for name, run in best.items()
        ),
    )

    def gain(peer: str, case: str, key: str) -> float:
        theirs, ours = (
            min(best[program, case, ranks][key] for ranks in RANK_COUNTS) for program in (peer, "prismfem")
        )
        return float(theirs / ours)

    print_table(
        "A peer's figure over ours, each at its best rank count",
        ["peer", "case", "whole process", "warm build", "memory"],
        (
            [peer, case, *(gain(peer, case, key) for key in ("wall", "again", "mib"))]
            for peer in PACKAGES
            for case in "AB"
        ),
    )


def answers_agree(entrants: list[Entrant], folder: Path, n: int) -> bool:
    ours = {
        case: run_ours(problem_on_file(folder, name, n), 1)
        for case, name in (("A", "a"), ("B", "b-constant-tau"))
    }
    worst = max(
        abs(run[key] / ours[entrant.case][key] - 1)
        for entrant in entrants
        if entrant.program != "prismfem"
        for run in entrant.runs
        for key in ("integral", "max")
    )
    print(f"\nIntegral and maximum of u differ from the peers' by at most {worst:.1e}.")
    return bool(worst < 1e-6)


def main() -> int:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    folder, n = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) == 3 else 73
    folder.mkdir(parents=True, exist_ok=True)
    install(folder)
    entrants = list_entrants(folder, n)
    for entrant in entrants:  # fills the caches of compiled kernels
        if entrant.ranks == RANK_COUNTS[-1] and entrant.program != "mfem":
            entrant.run()
    for repeat in range(REPEATS):  # interleaved, so that a busy spell of the machine hits all alike
        print(f"round {repeat + 1} of {REPEATS}", file=sys.stderr)
        for entrant in entrants:
            entrant.runs.append(entrant.run())
    report(entrants)
    return 0 if answers_agree(entrants, folder, n) else 1


if __name__ == "__main__":
    sys.exit(main())
