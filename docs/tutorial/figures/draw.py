"""Draws the course's figures from runs of prismfem: draw.py PRISMFEM [FIGURE...]

The figures have no background, and only colours that can be read on both white and black.
"""
import csv
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence

FIGURES = Path(__file__).resolve().parent
INPUTS = FIGURES.parents[2] / "inputs" / "tutorial"
GREY, BLUE, ORANGE, GREEN = "#787f88", "#2f81d6", "#d2691e", "#2a9455"

Point = tuple[float, float]
Range = tuple[float, float]


@dataclass
class Program:
    """Runs prismfem, and reads the files of its last run."""

    path: str
    folder: Path

    def run(self, command: str, subject: str | Path, options: str = "") -> Any:
        """The JSON of a command. The subject is an input of the course, another file, or a lab's name."""
        words = [self.path, command, str(subject if command == "lab" else INPUTS / subject), "--json"]
        if command != "explain":
            words += ["--out", str(self.folder)]
        done = subprocess.run(words + options.split(), capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"{' '.join(words)} {options} failed:\n{done.stderr}")
        return json.loads(done.stdout)

    def curve(self, name: str, x: str, y: str) -> list[Point]:
        with open(self.folder / name) as file:
            return [(float(row[x]), float(row[y])) for row in csv.DictReader(file)]

    def matrix(self, name: str) -> dict[tuple[int, int], float]:
        entries = map(str.split, (self.folder / name).read_text().splitlines()[2:])
        return {(int(row), int(column)): float(value) for row, column, value in entries}


class Figure:
    """An SVG picture, 720 pixels wide."""

    def __init__(self, height: int = 280) -> None:
        self.height = height
        self.parts: list[str] = []

    def text(self, x: float, y: float, words: str, colour: str = GREY, anchor: str = "middle") -> None:
        self.parts.append(f'<text x="{x:.1f}" y="{y + 5:.1f}" fill="{colour}" text-anchor="{anchor}">'
                          f"{escape(words)}</text>")

    def path(self, steps: str, colour: str, width: float, more: str = 'fill="none"') -> None:
        self.parts.append(f'<path d="{steps}" stroke="{colour}" stroke-width="{width}" {more}/>')

    def save(self, name: str) -> None:
        opening = (f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{self.height}" '
                   f'viewBox="0 0 720 {self.height}" font-family="sans-serif" font-size="14" '
                   'stroke-linejoin="round">')
        (FIGURES / f"{name}.svg").write_text("\n".join([opening, *self.parts, "</svg>\n"]))


@dataclass
class Panel:
    """A part of a figure with coordinates of its own. `box` is its left, top, width and height in pixels."""

    figure: Figure
    box: tuple[float, float, float, float]
    xs: Range
    ys: Range
    logarithmic: str = ""  # "x", "y" or "xy"

    def pixel(self, point: Sequence[float]) -> Point:
        def share(axis: str, value: float, ends: Range) -> float:
            if axis in self.logarithmic:
                return math.log(value / ends[0]) / math.log(ends[1] / ends[0])
            return (value - ends[0]) / (ends[1] - ends[0])

        left, top, width, height = self.box
        return (left + width * share("x", point[0], self.xs),
                top + height * (1 - share("y", point[1], self.ys)))

    def steps(self, points: Iterable[Sequence[float]]) -> str:
        return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in map(self.pixel, points))

    def line(self, points: Iterable[Sequence[float]], colour: str = GREY, width: float = 2) -> None:
        self.figure.path(self.steps(points), colour, width)

    def function(self, formula: Callable[[float], float]) -> None:
        """An exact solution, dashed."""
        xs = [self.xs[0] + (self.xs[1] - self.xs[0]) * i / 160 for i in range(161)]
        dashed = 'fill="none" stroke-dasharray="5 4"'
        self.figure.path(self.steps((x, formula(x)) for x in xs), GREY, 1.5, dashed)

    def polygon(self, points: Iterable[Sequence[float]], colour: str = GREY, shade: float = 0.15) -> None:
        self.figure.path(self.steps(points) + "Z", colour, 1.5, f'fill="{colour}" fill-opacity="{shade}"')

    def rectangle(self, xs: Range, ys: Range, colour: str = GREY, shade: float = 0.15) -> None:
        self.polygon([(xs[0], ys[0]), (xs[1], ys[0]), (xs[1], ys[1]), (xs[0], ys[1])], colour, shade)

    def dots(self, points: Iterable[Sequence[float]], colour: str, size: float = 8) -> None:
        marks = "".join(self.steps([point]) + "h0" for point in points)
        self.figure.path(marks, colour, size, 'stroke-linecap="round"')

    def series(self, points: Sequence[Point], colour: str) -> None:
        self.line(points, colour)
        self.dots(points, colour, 7)

    def text(self, point: Sequence[float], words: str, colour: str = GREY, anchor: str = "middle",
             shift: Point = (0, 0)) -> None:
        x, y = self.pixel(point)
        self.figure.text(x + shift[0], y + shift[1], words, colour, anchor)

    def title(self, words: str) -> None:
        self.figure.text(self.box[0] + self.box[2] / 2, 14, words)

    def axes(self, title: str, label: str, x_ticks: Iterable[float], y_ticks: Iterable[float]) -> None:
        (x0, x1), (y0, y1) = self.xs, self.ys
        self.title(title)
        self.line([(x0, y1), (x0, y0), (x1, y0)], width=1)
        for x in x_ticks:
            self.text((x, y0), f"{x:g}", shift=(0, 14))
        for y in y_ticks:
            self.text((x0, y), f"{y:g}", anchor="end", shift=(-7, 0))
            self.figure.path(self.steps([(x0, y), (x1, y)]), GREY, 1, 'opacity="0.25"')
        self.figure.text(self.box[0] + self.box[2] / 2, self.box[1] + self.box[3] + 34, label)


LEFT, RIGHT, WIDE = (60, 40, 270, 190), (425, 40, 270, 190), (60, 40, 635, 190)


def hats(program: Program, figure: Figure) -> None:
    left, right = Panel(figure, LEFT, (0, 1), (0, 1.2)), Panel(figure, RIGHT, (0, 1), (0, 2.2))
    nodes = [i / 4 for i in range(5)]
    left.axes("The hats of four elements", "x", nodes, [0, 1])
    for j, node in enumerate(nodes):
        colour = BLUE if j == 2 else GREY
        left.line([(x, x == node) for x in nodes[max(j - 1, 0):j + 2]], colour, 3 if j == 2 else 1.2)
        left.text((node, 1.1), "N" + "₀₁₂₃₄"[j], colour, "start" if j == 0 else "middle", (4 * (j == 0), 0))
    program.run("solve", "1-weak-form.xml")
    solution = program.curve("line.csv", "x", "u")[::50]
    right.axes("The solution on two elements", "x", [0, 0.5, 1], [0, 1, 2])
    right.function(lambda x: (7 * x - 3 * x * x) / 2)
    right.line([(0, 0), solution[1], (1, 0)], ORANGE, 1.2)
    right.line([(0.5, 0), solution[2]], GREEN, 1.2)
    right.series(solution, BLUE)
    right.text((0.4, 0.55), "u₁N₁", ORANGE)
    right.text((0.92, 1.2), "u₂N₂", GREEN)
    right.text((0.25, 1.05), "exact", anchor="end")
    right.text((1, 2), "their sum", BLUE, "end", (0, -14))


def triangles(program: Program, figure: Figure) -> None:
    left = Panel(figure, (70, 40, 220, 220), (0, 1), (0, 1))
    left.title("What each triangle adds to the centre")
    for element in range(9, 17):
        story = program.run("explain", "2-square.xml", f"--element {element}")
        corners = [node["position"][:2] for node in story["nodes"]]
        free = [i for i, node in enumerate(story["nodes"]) if node["row"] is not None]
        left.polygon(corners, BLUE if free else GREY, 0.15 if free else 0)
        for i in free:
            centre = [sum(axis) / 3 for axis in zip(*corners)]
            left.text(centre, f"{story['stiffness']['device']['matrix'][i][i]:g}", BLUE)
    left.dots([(0.5, 0.5)], ORANGE, 11)

    right = Panel(figure, (430, 40, 220, 220), (0, 4), (0, 4))
    right.title("The centre's row for h = 1/4")
    for i in range(4):
        for j in range(4):
            right.figure.path(right.steps([(i, j + 1), (i + 1, j), (i, j), (i, j + 1), (i + 1, j + 1),
                                           (i + 1, j)]), GREY, 0.6)
    program.run("solve", "2-square.xml", "--set n=4")
    for (row, column), value in program.matrix("matrix.mtx").items():
        if row == 5:  # the nine unknowns are numbered line by line
            place = (1 + (column - 1) % 3, 1 + (column - 1) // 3)
            right.dots([place], ORANGE)
            right.text(place, f"{round(value)}", ORANGE, shift=(14, -14))


def mapping(program: Program, figure: Figure) -> None:
    story = program.run("explain", "2-mesh.xml")
    places = [node["position"] for node in story["nodes"]]
    x, y = (sum(place[axis] for place in places) / 3 for axis in (0, 1))
    reach = 1.15 * max(max(abs(place[0] - x), abs(place[1] - y)) for place in places)
    left = Panel(figure, (70, 50, 190, 190), (0, 1), (0, 1))
    right = Panel(figure, (450, 35, 230, 230), (x - reach, x + reach), (y - reach, y + reach))
    left.title("The reference triangle, in r and s")
    right.title("A triangle of the pipe, in x and y")
    for panel, key, middle in (left, "reference", (1 / 3, 1 / 3)), (right, "position", (x, y)):
        corners = [node[key] for node in story["nodes"]]
        panel.polygon(corners)
        panel.line([corners[0], corners[1]], BLUE, 3)
        panel.line([corners[0], corners[2]], GREEN, 3)
        panel.dots([point[key] for point in story["points"]], ORANGE)
        for number, corner in enumerate(corners, 1):
            panel.text([m + 1.13 * (c - m) for c, m in zip(corner, middle)], str(number))
    figure.path("M290,130H410m-10,-6l10,6l-10,6", GREY, 1.5)
    figure.text(350, 110, f"det J = {story['points'][0]['determinant']:.3g}")
    figure.text(350, 155, "first column of J", BLUE)
    figure.text(350, 175, "second column of J", GREEN)


def quadrature(program: Program, figure: Figure) -> None:
    triangle = [(0, 1), (1, 2), (2, 0)]
    prism = triangle + [(i + 3, j + 3) for i, j in triangle] + [(0, 3), (1, 4), (2, 5)]
    cells: list[tuple[str, str, list[tuple[int, int]], Callable[..., Point]]] = [
        ("1-weak-form.xml", "Line", [(0, 1)], lambda r, *_: ((r + 1) / 2, 0.5)),
        ("2-square.xml", "Triangle", triangle, lambda r, s, *_: (r, s)),
        ("3-element.xml --element 1", "Prism", prism,
         lambda r, s, t: (r + 0.45 * s, 0.3 * s + 0.38 * (t + 1)))]
    for index, (subject, name, edges, view) in enumerate(cells):
        file, _, options = subject.partition(" ")
        story = program.run("explain", file, options)
        panel = Panel(figure, (30 + 240 * index, 65, 180, 180), (0, 1), (0, 1))
        points = [view(*point["reference"]) for point in story["points"]]
        panel.title(f"{name}: {len(points)} points")
        corners = [view(*node["reference"]) for node in story["nodes"]]
        for i, j in edges:
            panel.line([corners[i], corners[j]], width=1.5)
        if name == "Prism":
            panel.polygon(points[:3], ORANGE, 0.1)
            panel.polygon(points[3:], ORANGE, 0.1)
        panel.dots(corners, BLUE, 6)
        panel.dots(points, ORANGE, 10)
        figure.text(120 + 240 * index, 266, f"each of weight {story['points'][0]['weight']:.3g}", ORANGE)


def sparsity(program: Program, figure: Figure) -> None:
    cases = [("Rod", "1-weak-form.xml", 16, "matrix.mtx"), ("Square", "2-square.xml", 7, "matrix.mtx"),
             ("Cube", "4-assembly.xml", 5, "system.mtx")]
    for index, (name, file, n, written) in enumerate(cases):
        program.run("solve", file, f"--set n={n}")
        entries = program.matrix(written)
        size = max(entries)[0]
        panel = Panel(figure, (20 + 240 * index, 40, 200, 200), (0, size + 1), (size + 1, 0))
        panel.title(f"{name}: {size} unknowns")
        panel.rectangle(panel.xs, panel.ys, shade=0)
        panel.dots([(column, row) for row, column in entries], BLUE, round(180 / size, 1))
        figure.text(120 + 240 * index, 260, f"{len(entries)} of {size * size} entries")


def convergence(program: Program, figure: Figure) -> None:
    sizes = [4, 8, 16, 32]
    rows = program.run("converge", "5-solve.xml", "--vary n=4,8,16,32")["rows"]
    left = Panel(figure, LEFT, (3.5, 36), (5e-4, 1), "xy")
    left.axes("The error in the cube", "n, cells along an edge", sizes, [0.001, 0.01, 0.1, 1])
    for norm, colour in ("H1", ORANGE), ("L2", BLUE):
        errors = [(n, row["results"][norm]) for n, row in zip(sizes, rows)]
        left.series(errors, colour)
        order = math.log2(errors[-2][1] / errors[-1][1])
        left.text(errors[2], f"{norm}: order {order:.1f}", colour, "end", (-8, 14))
    right = Panel(figure, RIGHT, (0, 34), (0, 60))
    right.axes("Iterations of conjugate gradients", "n, cells along an edge", sizes, [0, 20, 40, 60])
    for preconditioner, colour in ("none", ORANGE), ("ilu", GREEN), ("hypre", BLUE):
        options = f"--vary n=4,8,16,32 -- -ksp_type cg -pc_type {preconditioner}"
        counts = [row["iterations"] for row in program.run("converge", "5-solve.xml", options)["rows"]]
        right.series(list(zip(sizes, counts)), colour)
        right.text((32, counts[-1]), preconditioner, colour, "end", (-6, -13))


def wiggles(program: Program, figure: Figure) -> None:
    for box, name, colour in (LEFT, "Galerkin", ORANGE), (RIGHT, "SUPG", BLUE):
        program.run("solve", f"6-{name.lower()}.xml")
        panel = Panel(figure, box, (0, 1), (-0.8, 1))
        panel.axes(f"{name}, with P = 5", "x", [0, 0.5, 1], [-0.5, 0, 0.5, 1])
        panel.function(lambda x: math.expm1(100 * x) / math.expm1(100))
        panel.series(program.curve("line.csv", "x", "u"), colour)
        panel.text((0.05, 0.75), "dashed: exact", anchor="start")


def time(program: Program, figure: Figure) -> None:
    left = Panel(figure, LEFT, (0, 0.2), (0, 1))
    left.axes("The middle node, in four steps", "t", [0, 0.1, 0.2], [0, 0.5, 1])
    schemes = [("euler", "implicit Euler", ORANGE), ("bdf2", "BDF2", GREEN),
               ("crank-nicolson", "Crank-Nicolson", BLUE)]
    for index, (scheme, name, colour) in enumerate(schemes):
        variant = program.folder / "scheme.xml"
        variant.write_text((INPUTS / "7-cooling.xml").read_text().replace("euler", scheme))
        program.run("solve", variant)
        left.series(program.curve("history.csv", "t", "middle"), colour)
        left.text((0.2, 0.92 - 0.11 * index), name, colour, "end")
    left.function(lambda t: math.exp(-12 * t))
    left.text((0.2, 0.59), "dashed: exp(-12 t)", anchor="end")
    summary = program.run("solve", "7-nonlinear.xml", "-- -snes_linesearch_type basic")
    residuals = summary["solver"]["nonlinear_residuals"][:5]
    right = Panel(figure, RIGHT, (0, 4.2), (1e-12, 1), "y")
    right.axes("Newton's residual", "step", range(5), [1e-12, 1e-8, 1e-4, 1])
    right.series(list(enumerate(residuals)), BLUE)


def coupling(program: Program, figure: Figure) -> None:
    for box, g in (LEFT, 12), (RIGHT, 120):
        program.run("solve", "8-coupling.xml", f"--set n=100 --set g={g}")
        panel = Panel(figure, box, (0, 1), (0, 2.3))
        panel.axes(f"g = {g}", "x", [0, 0.5, 1], [0, 1, 2])
        for name, words, colour, shift in ("a", "a, heated", ORANGE, -14), ("b", "b", BLUE, 14):
            curve = program.curve("line.csv", "x", name)
            panel.line(curve, colour)
            panel.text(curve[50], words, colour, shift=(0, shift))


def work_groups(program: Program, figure: Figure) -> None:
    size, column, row = 64, 37, 21
    naive = next(row for row in program.run("lab", "matmul", f"--size {size} --repeat 1")["rows"]
                 if row["kernel"] == "naive")
    side = math.isqrt(naive["group_size"])
    left = Panel(figure, (70, 40, 220, 220), (0, size), (size, 0))
    right = Panel(figure, (430, 40, 220, 220), (0, side), (side, 0))
    left.title(f"{naive['threads']} work-items in {naive['work_groups']} groups")
    right.title(f"One group of {side} by {side}")
    for x in range(0, size, side):
        for y in range(0, size, side):
            chosen = (x // side, y // side) == (column // side, row // side)
            left.rectangle((x, x + side), (y, y + side), BLUE if chosen else GREY, 0.2 * chosen)
            left.text((x + side / 2, y + side * 0.7), f"{x // side}, {y // side}")
    left.dots([(column + 0.5, row + 0.5)], ORANGE, 6)
    right.rectangle(right.xs, right.ys, BLUE, 0)
    right.rectangle((0, side), (0, 2), GREEN, 0.2)
    right.text((side, 1), "a warp", GREEN, "start", (8, 0))
    right.dots([(x + 0.5, y + 0.5) for x in range(side) for y in range(side)], GREY, 4)
    right.dots([(column % side + 0.5, row % side + 0.5)], ORANGE, 11)
    right.text((0, row % side + 0.5), f"local id {column % side}, {row % side}", ORANGE, "end", (-8, 0))


def timeline(program: Program, figure: Figure) -> None:
    document = program.run("lab", "integration", "--device cpu --repeat 9")
    rows = [row for row in document["rows"] if row["kernel"] == "vectors" and row["status"] == "ok"]
    stages = [("upload", "copy in", ORANGE), ("kernel", "kernel", BLUE), ("download", "copy out", GREEN)]
    end = math.ceil(1e3 * max(row["total_seconds"] for row in rows))
    panel = Panel(figure, (110, 60, 585, 170), (0, end), (len(rows) - 0.4, -0.5))
    panel.axes(f"{document['size']} prisms on a CPU", "milliseconds", range(0, end + 1, 1 + end // 8), [])
    for index, row in enumerate(rows):
        panel.text((0, index), row["memory"], anchor="end", shift=(-8, 0))
        start = 0.0
        for stage, _, colour in stages:
            duration = 1e3 * row[f"{stage}_seconds"]
            panel.rectangle((start, start + duration), (index - 0.3, index + 0.3), colour, 0.6)
            start += duration
    for index, (_, words, colour) in enumerate(stages):
        figure.text(300 + 100 * index, 42, f"■ {words}", colour)


def roofline(program: Program, figure: Figure) -> None:
    document = program.run("lab", "integration", "--device cpu --memory buffers --repeat 9")
    roof, slope = document["ceiling"]["gflops"], document["ceiling"]["gigabytes_per_second"]
    top = 10 ** math.ceil(math.log10(roof * 1.5))
    panel = Panel(figure, (60, 40, 635, figure.height - 90), (0.25, 64), (1, top), "xy")
    panel.axes("GFLOP/s in double precision", "operations per byte", [0.25, 1, 4, 16, 64],
               [10**power for power in range(round(math.log10(top)) + 1)])
    panel.line([(0.25, slope / 4), (roof / slope, roof), (64, roof)], BLUE, 3)
    panel.text((1, slope), f"memory: {slope:.0f} GB/s", BLUE, "end", (-4, -12))
    panel.text((64, roof), f"arithmetic: {roof:.0f} GFLOP/s", BLUE, "end", (0, -14))
    ladder = "textbook", "hoisted", "coalesced", "vectors"
    rungs = [row for row in document["rows"] if row["kernel"] in ladder]
    for index, row in enumerate(sorted(rungs, key=lambda row: float(row["gflops_alone"]))):
        place = (4638 / 640, row["gflops_alone"])
        panel.dots([place], ORANGE)
        panel.text(place, row["kernel"], ORANGE, *(("start", (10, 0)) if index % 2 else ("end", (-10, 0))))


def run_stages(program: Program, figure: Figure) -> None:
    for _ in range(2):  # the first run fills the caches
        summary = program.run("solve", "10-memory.xml", "--device cpu --set n=64 --no-files")
    seconds = {stage: value for stage, value in summary["seconds"].items() if stage != "total"}
    end = math.ceil(10 * summary["seconds"]["total"]) / 10
    panel = Panel(figure, (90, 35, 605, 195), (0, end), (len(seconds) - 0.4, -0.5))
    ticks = [tenths / 10 for tenths in range(0, round(10 * end) + 1, 1 + round(end))]
    panel.axes(f"One run on {summary['mesh']['elements']} prisms, on a CPU", "seconds", ticks, [])
    start = 0.0
    for index, (stage, duration) in enumerate(seconds.items()):
        panel.text((0, index), stage, anchor="end", shift=(-8, 0))
        panel.rectangle((start, start + duration), (index - 0.3, index + 0.3), BLUE, 0.6)
        start += duration


def main() -> None:
    for draw in (hats, triangles, mapping, quadrature, sparsity, convergence, wiggles, time, coupling,
                 work_groups, timeline, roofline, run_stages):
        name = draw.__name__.replace("_", "-")
        if sys.argv[2:] and name not in sys.argv[2:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            figure = Figure()
            draw(Program(sys.argv[1], Path(folder)), figure)
            figure.save(name)


if __name__ == "__main__":
    main()
