"""How prismfem's own times grow with ranks, size, cell type and equations. Needs no peer.

usage: scaling.py ranks N DEVICE RANKS...   cases A and B on the cube of 2 N^3 prisms, stage by stage
       scaling.py growth N DEVICE           diffusion and aquifer at that size and with ten times the unknowns
       scaling.py kernels N DEVICE          the device solver's kernels, beside the device's copy bandwidth
       scaling.py types DEVICE SIZE         the kernel's rate for each cell type, and on an unstructured mesh
       scaling.py coupling N DEVICE         a chain of four species, and a coupled pair, beside one equation
"""
import sys
from typing import Iterator, Sequence

from runs import BENCH, PRISMFEM, Document, median_run, print_table, prismfem, timed, warm_build

STAGES = ["startup", "mesh", "pattern", "compile", "system", "solve", "output", "total"]
SUITE = BENCH / "suite"
Row = Sequence[object]


def stage_row(case: str, n: int, device: str, ranks: int, repeats: int) -> Row:
    run = median_run(
        [
            prismfem(
                "solve", BENCH / f"{case.lower()}.xml", "--set", f"n={n}", "--device", device, ranks=ranks
            )
            for _ in range(repeats)
        ]
    )
    return [
        case,
        run["mesh"]["elements"],
        device,
        ranks,
        *(run["seconds"][stage] for stage in STAGES),
        run["solver"]["iterations"],
        round(run["peak_memory_mib"]),
    ]


def stage_table(runs: Sequence[tuple[int, str, int]], repeats: int) -> None:
    """Each run is a size, a device and a rank count. A small cube first compiles the same kernels."""
    for case in "AB":
        stage_row(case, 40, runs[0][1], 1, 1)
    print_table(
        "Seconds",
        ["case", "prisms", "device", "ranks", *STAGES, "iterations", "MiB"],
        (stage_row(case, *run, repeats) for case in "AB" for run in runs),
    )


def type_rows(device: str, n: int) -> Iterator[Row]:
    """At second order the mesh has half the divisions, and so the same nodes."""
    cases = [
        (
            BENCH / "cell-types.xml",
            ["--set", f"kind={kind}", "--set", f"order={order}", "--set", f"n={n // order}"],
        )
        for order in (1, 2)
        for kind in range(3)
    ]
    cases.append((BENCH / "unstructured.xml", []))
    for problem, settings in cases:
        mesh = prismfem("check", problem, *settings)["mesh"]
        row = warm_build(problem, "--device", device, *settings)
        yield [
            ", ".join(mesh["types"]) + ("" if settings else ", unstructured"),
            mesh["elements"],
            1e9 * row["system_seconds"]["kernel"] / mesh["elements"],
            1e9 * row["seconds"]["system"] / mesh["elements"],
        ]


def growth_rows(n: int, device: str) -> Iterator[Row]:
    for name in "diffusion", "aquifer":
        def run(size: int) -> Document:
            return prismfem("solve", SUITE / f"{name}.xml", "--set", f"n={size}", "--device", device)

        run(40)
        for size in n, round(n * 10 ** (1 / 3)):
            found = median_run([run(size) for _ in range(3)])
            unknowns = found["solver"]["unknowns"]
            yield [name, unknowns, found["solver"]["iterations"], 1e6 * found["seconds"]["solve"] / unknowns,
                   1e6 * found["wall"] / unknowns, round(2**20 * found["peak_memory_mib"] / unknowns)]


def coupling_rows(n: int, device: str) -> Iterator[Row]:
    def run(name: str) -> Document:
        return prismfem("solve", BENCH / "coupling" / f"{name}.xml", "--set", f"n={n}", "--device", device)

    for names in ("species", "chain"), ("nonlinear", "pair"):
        rounds = [[run(name) for name in names] for _ in range(4)][1:]  # the first compiles
        one, several = (median_run(runs) for runs in zip(*rounds))
        for name, found in zip(names, (one, several)):
            yield [name, found["solver"]["unknowns"], found["solver"]["iterations"],
                   found["wall"], found["wall"] / one["wall"],
                   round(found["peak_memory_mib"]), found["peak_memory_mib"] / one["peak_memory_mib"]]


def kernel_table(n: int, device: str) -> None:
    """Those that take a hundredth of the time or more."""
    lab = timed([PRISMFEM, "lab", "integration", "--json", "--no-files", "--repeat", 1, "--device", device,
                 "--memory", "buffers"])
    copy = 1e9 * lab["ceiling"]["gigabytes_per_second"]
    kernels = prismfem("solve", SUITE / "diffusion.xml", "--set", f"n={n}", "--device", device,
                       "--solver", "device")["solver_kernels"]
    total = sum(cost["seconds"] for cost in kernels.values())
    rates = {name: cost["bytes"] / cost["seconds"] for name, cost in kernels.items()
             if cost["seconds"] > total / 100}
    print_table(f"On the finest level; a copy moves {copy / 1e9:.0f} GB/s",
                ["kernel", "GB/s", "% of the copy"],
                ([name, rate / 1e9, round(100 * rate / copy)] for name, rate in rates.items()))


def main(arguments: list[str]) -> None:
    match arguments:
        case ["ranks", n, device, *ranks] if ranks:
            stage_table([(int(n), device, int(count)) for count in ranks], repeats=1)
        case ["growth", n, device]:
            print_table("For each unknown",
                        ["problem", "unknowns", "iterations", "solve, us", "whole run, us", "bytes"],
                        growth_rows(int(n), device))
        case ["coupling", n, device]:
            print_table("Whole runs",
                        ["problem", "unknowns", "iterations", "s", "times one", "MiB", "times one"],
                        coupling_rows(int(n), device))
        case ["kernels", n, device]:
            kernel_table(int(n), device)
        case ["types", device, n]:
            print_table(
                "Nanoseconds per cell, with SUPG",
                ["cells", "count", "kernel", "warm build"],
                type_rows(device, int(n)),
            )
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
