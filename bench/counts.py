"""What 100 and 1,000 results, wells, materials, conditions or frames add to the problem without them.

usage: counts.py [KIND...]   all kinds, unless some are named
"""
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Sequence

from runs import PRISMFEM, print_table

COUNTS = (100, 1000)
REPEATS = 3
STEADY, TRANSIENT = "", '<time end="0.01" step="0.001"/>'


def place(k: int) -> tuple[float, float, float]:
    """The centre of one of 10 x 10 x 10 cubes. They come in an order that jumps about."""
    k = k * 337 % 1000
    return (k % 10 + 0.5) / 10, (k // 10 % 10 + 0.5) / 10, (k // 100 + 0.5) / 10


def point(k: int) -> str:
    return 'x="{}" y="{}" z="{}"'.format(*place(k))


def cube(k: int) -> str:
    return 'where="' + " and ".join(f"abs({d} - {x}) &lt; 0.05" for d, x in zip("xyz", place(k))) + '"'


def patch(k: int) -> str:
    """One of 40 x 25 rectangles on the top."""
    return f'on="zmax" where="floor(40*x) == {k % 40} and floor(25*y) == {k // 40}"'


# For each kind: the part of the problem that it goes in, and the text of item k.
KINDS: dict[str, tuple[str, Callable[[int], str]]] = {
    "probes": ("results", lambda k: f'<probe name="r{k}" {point(k)}/>'),
    "averages": ("results", lambda k: f'<average name="r{k}" {cube(k)}/>'),
    "maxima": ("results", lambda k: f'<maximum name="r{k}" {cube(k)}/>'),
    "flows": ("results", lambda k: f'<flow name="r{k}" {patch(k)}/>'),
    "wells": ("body", lambda k: f'<well {point(k)} z1="{place(k)[2] + 0.04}" rate="1e-3" value="1"/>'),
    "materials": ("body", lambda k: f'<material {cube(k)}><diffusivity value="{1 + k / 1000}"/>'
                                    f'<source value="{k % 3}"/></material>'),
    "conditions": ("boundaries", lambda k: f'<transfer {patch(k)} coefficient="{1 + k % 3}" ambient="1"/>'),
}


def problem(n: int, time: str, body: str = "", boundaries: str = "", results: str = "") -> str:
    return f"""<problem version="1"><mesh><box nx="{n}" ny="{n}" nz="{n}"/></mesh>{time}
        <material><diffusivity value="1"/><source value="1"/></material>{body}
        <boundaries><fixed on="zmin" value="0"/>{boundaries}</boundaries>
        <results><integral name="total"/>{results}</results></problem>"""


def cost(text: str) -> tuple[float, int]:
    """Processor seconds and peak MiB of a whole run with its files: the least of several."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"}
    runs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "case.xml").write_text(text)
            command = [PRISMFEM, "solve", "case.xml", "--quiet", "--device", "cpu"]
            process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"this problem failed:\n{text[:1000]}")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024))
    return min(runs)


def row(name: str, texts: Sequence[str]) -> Sequence[object]:
    return [name, *(figure for text in texts for figure in cost(text))]


def item_rows(kinds: Sequence[str]) -> Iterator[Sequence[object]]:
    yield row("none", [problem(50, time) for time in (STEADY, TRANSIENT)])
    for kind in kinds:
        part, item = KINDS[kind]
        for count in COUNTS:
            items = {part: "\n".join(item(k) for k in range(count))}
            yield row(f"{count} {kind}", [problem(50, time, **items) for time in (STEADY, TRANSIENT)])


def frame_rows() -> Iterator[Sequence[object]]:
    """The mesh is small, so that the frames themselves do not hide what their number costs."""
    for count in (1, *COUNTS, 10000):
        output = f'<output every="{1 / count}"><vtu/></output>'
        yield row(str(count), [problem(4, '<time end="1" step="1e-4"/>', output)])


def main(kinds: Sequence[str]) -> None:
    if not set(kinds) <= {*KINDS, "frames"}:
        sys.exit(f"{__doc__}\nkinds: {', '.join(KINDS)}, frames")
    if items := [kind for kind in kinds if kind in KINDS]:
        print_table("On 250,000 prisms", ["items", "steady: seconds", "MiB", "10 steps: seconds", "MiB"],
                    item_rows(items))
    if "frames" in kinds:
        print_table("10,000 steps on 128 prisms", ["frames", "seconds", "MiB"], frame_rows())


if __name__ == "__main__":
    main(sys.argv[1:] or [*KINDS, "frames"])
