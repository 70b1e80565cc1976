"""How long a large raster and many scattered points take to load, and to use. Needs no peer.

usage: site.py [CELLS POINTS N]   a raster of CELLS (4 million) and POINTS (100,000), each as the
                                  diffusivity on a plane of 2 N^2 triangles (N = 708: a million)
"""
import math
import random
import sys
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

from runs import Document, print_table, prismfem

EAST, NORTH, SIDE = 450000, 5700000, 10000
PROBLEM = """<problem version="1">{table}
  <mesh geometry="plane"><box x0="{east}" x1="{east} + {side}" y0="{north}" y1="{north} + {side}"
                              nx="{n}" ny="{n}"/></mesh>
  <material><diffusivity value="{value}"/><source value="1"/></material>
  <boundaries><fixed on="xmin" value="0"/></boundaries>
</problem>
"""


def height(x: float, y: float) -> float:
    return 100 + 20 * math.sin(x / 700) * math.cos(y / 900)


def write_raster(path: Path, cells: int) -> None:
    n = math.isqrt(cells)
    size = SIDE / n
    with path.open("w") as file:
        file.write(f"ncols {n}\nnrows {n}\nxllcorner {EAST}\nyllcorner {NORTH}\ncellsize {size}\n")
        for row in reversed(range(n)):
            print(*(f"{height((i + 0.5) * size, (row + 0.5) * size):.3f}" for i in range(n)), file=file)


def write_points(path: Path, points: Sequence[tuple[float, float]]) -> None:
    path.write_text("Name,East,North,Top\n" + "".join(
        f"B{k},{EAST + x:.3f},{NORTH + y:.3f},{height(x, y):.3f}\n" for k, (x, y) in enumerate(points)))


def rows(folder: Path, cells: int, count: int, n: int) -> Iterator[Sequence[object]]:
    """Loading is the whole of `check` on one cell."""
    def run(command: str, table: str, size: int) -> Document:
        problem = folder / "site.xml"
        value = "f(x, y)" if table else f"100 + 20*sin((x - {EAST})/700)*cos((y - {NORTH})/900)"
        problem.write_text(
            PROBLEM.format(table=table, value=value, n=size, east=EAST, north=NORTH, side=SIDE))
        return prismfem(command, problem)

    chance, across = random.Random(1), math.isqrt(count)
    write_raster(folder / "raster.asc", cells)
    write_points(folder / "random.csv", [(chance.uniform(0, SIDE), chance.uniform(0, SIDE))
                                         for _ in range(count)])
    write_points(folder / "lattice.csv", [(SIDE * i / (across - 1), SIDE * j / (across - 1))
                                          for i in range(across) for j in range(across)])
    scattered = 'columns="East, North, Top" interpolation="scattered"'
    for name, table in (("a formula", ""),
                        ("raster", '<table name="f" path="raster.asc"/>'),
                        ("random points", f'<table name="f" path="random.csv" {scattered}/>'),
                        ("points on a lattice", f'<table name="f" path="lattice.csv" {scattered}/>')):
        loaded, solved = run("check", table, 1), run("solve", table, n)
        yield [name, loaded["wall"], solved["wall"] - solved["seconds"]["compile"],
               round(solved["peak_memory_mib"])]


def main(arguments: list[str]) -> None:
    if len(arguments) not in (0, 3):
        sys.exit(__doc__)
    cells, count, n = map(int, arguments or ["4000000", "100000", "708"])
    with tempfile.TemporaryDirectory() as folder:
        print_table(f"{cells} cells or {count} points, on {2 * n * n} triangles",
                    ["diffusivity", "load, s", "whole run without compiling, s", "MiB"],
                    rows(Path(folder), cells, count, n))


if __name__ == "__main__":
    main(sys.argv[1:])
