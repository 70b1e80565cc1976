"""What a plane saves beside one layer of prisms, and how the error falls under <adapt>. Needs no peer.

usage: geometry.py plane N DEVICE   a square of N by N cells, both ways
       geometry.py adapt            a re-entrant corner at both orders, ISO 10211 case 4, and Hemker's problem
"""
import math
import sys
from typing import Iterator, Sequence

from runs import BENCH, median_run, print_table, prismfem

Row = Sequence[object]


def plane_rows(n: int, device: str) -> Iterator[Row]:
    names = "layer", "plane"
    rounds = [[prismfem("solve", BENCH / "geometry" / f"{name}.xml", "--set", f"n={n}", "--device", device)
               for name in names] for _ in range(4)][1:]  # the first compiles, and fills the mesh cache
    layer, plane = (median_run(runs) for runs in zip(*rounds))
    for name, run in zip(names, (layer, plane)):
        yield [name, run["solver"]["unknowns"], f"{run['results']['centre']:.6f}",
               run["wall"], run["wall"] / layer["wall"],
               round(run["peak_memory_mib"]), run["peak_memory_mib"] / layer["peak_memory_mib"]]


def corner_rows() -> Iterator[Row]:
    """The rate is the slope of the true error over the unknowns, from the second round to the last."""
    for order, tolerance in (1, 2e-3), (2, 4e-5):
        run = prismfem("solve", BENCH / "geometry/corner.xml", "--set", f"order={order}",
                       "--set", f"tolerance={tolerance}")
        rounds = run["adapt"]
        first, last = rounds[1], rounds[-1]
        rate = (math.log(first["results"]["error"] / last["results"]["error"])
                / math.log(last["unknowns"] / first["unknowns"]))
        ratios = [one["estimate"] / one["results"]["error"] for one in rounds]
        yield [order, len(rounds), last["unknowns"], last["results"]["error"], rate, order / 2,
               min(ratios), max(ratios), run["wall"]]


def case_rows() -> Iterator[Row]:
    for name in "thermal-bridge", "hemker":
        run = prismfem("solve", BENCH.parent / "inputs" / f"{name}.xml")
        yield [name, len(run["adapt"]), run["adapt"][0]["unknowns"], run["adapt"][-1]["unknowns"],
               ", ".join(f"{key} {value:.4f}" for key, value in run["results"].items()), run["wall"]]


def main(arguments: list[str]) -> None:
    match arguments:
        case ["plane", n, device]:
            print_table("Whole runs", ["mesh", "unknowns", "centre", "s", "share", "MiB", "share"],
                        plane_rows(int(n), device))
        case ["adapt"]:
            print_table("A re-entrant corner",
                        ["order", "rounds", "unknowns", "true error", "rate", "optimal",
                         "estimate over error, least", "most", "s"], corner_rows())
            print_table("From a uniform mesh",
                        ["problem", "rounds", "first unknowns", "last", "results", "s"], case_rows())
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
