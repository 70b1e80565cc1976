"""Running prismfem and other programs for the benchmarks, and printing tables."""
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Iterable, Sequence

BENCH = Path(__file__).resolve().parent
PRISMFEM = os.environ.get("PRISMFEM", str(BENCH.parent / "build" / "prismfem"))
CORES = len(os.sched_getaffinity(0))

Document = dict[str, Any]


def timed(command: Sequence[object], **settings: str) -> Document:
    """The JSON that a command prints, with the wall time of the whole process added as "wall"."""
    environment = {
        **os.environ,
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "HWLOC_COMPONENTS": "-opencl",  # or mpirun may hide drivers from its ranks
        **settings,
    }
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], env=environment, capture_output=True, text=True)
    wall = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return {**json.loads("{" + done.stdout.partition("{")[2]), "wall": wall}


def prismfem(command: str, problem: Path, *options: object, ranks: int = 1) -> Document:
    """Several ranks are on one machine here, so Open MPI is told not to search for a network."""
    launcher = (
        [
            "mpirun",
            "--mca",
            "pml",
            "ob1",
            "--mca",
            "btl",
            "self,vader",
            "--use-hwthread-cpus",
            "--map-by",
            f"slot:PE={CORES // ranks}",
            "-n",
            ranks,
        ]
        if ranks > 1
        else []
    )
    return timed([*launcher, PRISMFEM, command, problem, "--json", "--no-files", *options])


def warm_build(problem: Path, *options: object, ranks: int = 1) -> Document:
    """The row of `compare` that `auto` picks, unless the options say otherwise."""
    automatic = [
        word
        for name in ("--device", "--memory", "--assembly")
        if name not in options
        for word in (name, "auto")
    ]
    rows = prismfem("compare", problem, "--no-solve", "--repeat", 9, *automatic, *options, ranks=ranks)[
        "rows"
    ]
    return dict(rows[0])


def wall_time(run: Document) -> float:
    return float(run["wall"])


def median_run(runs: Sequence[Document]) -> Document:
    return sorted(runs, key=wall_time)[len(runs) // 2]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, with three significant digits."""

    def line(cells: Sequence[object]) -> str:
        return (
            "| "
            + " | ".join(f"{float(f'{c:.3g}'):g}" if isinstance(c, float) else str(c) for c in cells)
            + " |"
        )

    print(f"\n{title}\n\n{line(header)}\n{line(['---'] * len(header))}")
    for row in rows:
        print(line(row), flush=True)
