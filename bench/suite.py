"""Times the nine kinds of problem in bench/suite, beside another build if one is given, and compares answers.

usage: suite.py [--beside PROGRAM] [--n N] [--repeat R] [--device DEVICE] [NAME...]
"""
import argparse
import statistics
import sys

from runs import BENCH, PRISMFEM, Document, median_run, print_table, timed

SUITE = BENCH / "suite"
AGREEMENT = 1e-5  # of a result, when residuals are 1e-8


def solve(program: str, name: str, n: int, device: str) -> Document:
    return timed([program, "solve", SUITE / f"{name}.xml", "--json", "--no-files", "--set", f"n={n}",
                  "--device", device])


def measure(programs: list[str], name: str, options: argparse.Namespace) -> list[Document]:
    """Each program's median run. They take turns, after a mesh just large enough has compiled the kernels."""
    for program in programs:
        solve(program, name, min(options.n, 40), options.device)
    rounds = [[solve(program, name, options.n, options.device) for program in programs]
              for _ in range(options.repeat)]
    return [median_run(runs) for runs in zip(*rounds)]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--beside")
    parser.add_argument("--n", type=int, default=73)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--device", default="auto")
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in SUITE.glob("*.xml")))
    options = parser.parse_args()

    rows, gains, differences = [], [], [0.0]
    for name in options.names:
        ours, *others = measure([PRISMFEM, *filter(None, [options.beside])], name, options)
        solver = ours["solver"]
        row = [name, solver["method"], solver["iterations"], ours["seconds"]["solve"], ours["wall"],
               round(ours["peak_memory_mib"])]
        for other in others:
            gains.append(other["wall"] / ours["wall"])
            differences.append(abs(other["results"]["total"] / ours["results"]["total"] - 1))
            row += [other["seconds"]["solve"], other["wall"], gains[-1], differences[-1]]
        rows.append(row)
    beside = ["other: solve", "whole run", "gain", "difference"] if gains else []
    print_table(f"Seconds, at n = {options.n}",
                ["problem", "method", "iterations", "solve", "whole run", "MiB", *beside], rows)
    if gains:
        print(f"\nThe geometric mean of the gains is {statistics.geometric_mean(gains):.2f}.")
    if max(differences) > AGREEMENT:
        sys.exit("The answers differ.")


if __name__ == "__main__":
    main()
