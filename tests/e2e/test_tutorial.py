"""The tutorial's commands print what the lessons say, and what it and the reference name exists."""
import re
import shlex
from math import exp, log, pi, sin, tanh

import numpy
import pytest
from pytest import approx

from support import INPUTS, ROOT

pytestmark = pytest.mark.slow  # Other tests take the same commands through the sanitizers.

PAGES = sorted((ROOT / "docs" / "tutorial").glob("*.md"))
REFERENCE = ROOT / "docs" / "commands.md"
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
SOURCE_FOLDERS = "app", "assembly", "common", "integration", "lab", "mesh", "solver"


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return [shlex.split(line) for block in blocks for line in block.splitlines()]


def table(output, heading):
    """The columns of the first table whose header starts with `heading`: numbers where they are, else words.

    Cells are at least two spaces apart. Of two columns with one name, the second gets a prime.
    """
    lines = re.search(rf"^ *{re.escape(heading)}  .*\n(?:.+\n)+", output, re.M)[0].splitlines()
    header, *rows = [re.split(r" {2,}", line.strip()) for line in lines]
    columns = {}
    for index, name in enumerate(header):
        while name in columns:
            name += "'"
        cells = [row[index] if index < len(row) else "" for row in rows]
        columns[name] = [float(cell) if re.fullmatch(NUMBER, cell) else cell for cell in cells]
    return columns


def column(output, heading, name):
    """One column of that table, by the first cell of each row."""
    columns = table(output, heading)
    return dict(zip(columns[heading], columns[name]))


def matrix(output, heading):
    """That table without its first column, which names the rows."""
    return numpy.array(list(table(output, heading).values())[1:]).T


def number(pattern, text):
    """The number that stands where the pattern has a #."""
    return float(re.search(pattern.replace("#", f"({NUMBER})"), text)[1])


def market_entries(text):
    """The entries of a sparse Matrix Market file, by row and column."""
    return {(int(i), int(j)): float(value) for i, j, value in map(str.split, text.splitlines()[2:])}


def prism_matrix():
    """The Laplacian on the unit right prism: a triangle's stiffness and mass, crossed with a line's."""
    triangle_stiffness = numpy.array([[2, -1, -1], [-1, 1, 0], [-1, 0, 1]]) / 2
    triangle_mass = (1 + numpy.eye(3)) / 24
    line_stiffness, line_mass = 2 * numpy.eye(2) - 1, (1 + numpy.eye(2)) / 6
    return numpy.kron(line_mass, triangle_stiffness) + numpy.kron(line_stiffness, triangle_mass)


# One function for each page. It takes the page's text, and then what each of its commands printed.
# Most tables show six digits.


def weak_form(lesson, solved, refined):
    k, f, q = 2, 6, 1
    results = column(solved, "result", "value")
    assert results["tip"] == approx((f / 2 + q) / k) and results["leaving"] == approx(f + q)
    assert round(results["tip_flux"], 2) == number("is # where we asked for 1", lesson)
    rows = table(refined, "n")
    assert rows["tip"] == approx([(f / 2 + q) / k] * 4) and rows["leaving"] == approx([f + q] * 4)
    errors = numpy.array(rows["tip_flux"]) - q
    assert all(errors > 0) and all(errors[1:] <= errors[:-1] / 2)


def mesh(lesson, checked, refined):
    def area(chords):
        return chords * 4 * sin(pi / 4 / chords)

    assert column(checked, "boundary", "area")["outer"] == approx(area(16))
    assert round(area(16), 4) == number("`outer` is #", lesson)
    assert column(checked, "boundary", "given")["(in no group)"] == "no diffusive flux"
    assert number("Jacobian ratio +# at worst", checked) == 1
    rows = table(refined, "h")
    assert rows["area"] == approx([area(8), area(16), area(32)])
    assert rows["order"][-1] == approx(number(r"\*order\* is #", lesson), abs=0.01)
    assert abs(column(refined, "result", "Richardson estimate")["area"] - pi) < abs(area(32) - pi) / 100
    assert rows["heat"][-1] == approx(pi / 2 * (50 + 0.2) / 2 / log(2), rel=1e-4) and rows["order'"][-1] > 2.5


def element(lesson, explained, kernel):
    assert table(explained, "point")["volume"] == approx([1 / 12] * 6, abs=1e-6)
    for source in "device", "reference":
        assert matrix(explained, source)[:, :6] == approx(prism_matrix(), abs=1e-6)
        assert matrix(explained, source)[:, 6] == approx([1 / 12] * 6, abs=1e-6)
    assert matrix(explained, "device")[0, 0] == number("1/3 \\+ 1/12 = #", lesson)
    assert re.search(r"kernel void \w+\(", kernel)


def assembly(lesson, explained, solved, system, solved_finer, finer_system):
    assert table(explained, "row")["row"] == [1, *["fixed"] * 5]
    assert matrix(explained, "row")[:, :6] == approx(prism_matrix() / 2, abs=1e-6)
    assert all(claim in lesson for claim in ("= 11/6`", "= 1/8`", "`u = 3/44`"))
    diagonal, load = system.split("%%")[1:]
    assert market_entries(diagonal) == approx({(1, 1): 11 / 6}) and float(load.split()[-1]) == approx(1 / 8)
    assert column(solved, "result", "value")["centre"] == approx(3 / 44)
    assert number("# unknowns", solved_finer) == 8
    entries = market_entries(finer_system)
    assert [entries[i, i] for i in range(1, 9)] == approx([11 / 9] * 8)
    assert entries == approx({(j, i): value for (i, j), value in entries.items()})
    assert len(entries) == 8 * 8 - 8  # In plan, the ends of one of the two diagonals share no triangle.


def solve(lesson, refined, plain, ilu, multigrid, tightened):
    rows = table(refined, "n")
    assert rows["unknowns"] == [3**3, 7**3, 15**3]
    assert rows["order"][-1] == approx(number("`L2`, has order #", lesson), abs=0.05)
    assert rows["order'"][-1] == approx(number("`H1`, order #", lesson), abs=0.05)
    assert column(refined, "result", "Richardson estimate")["total"] == approx(8 / pi**3, rel=1e-4)
    assert number("# iterations", plain) > number("# iterations", ilu) > number("# iterations", multigrid)
    for solved in plain, ilu, multigrid:
        assert column(solved, "result", "value")["L2"] == approx(rows["L2"][-1], rel=1e-4)
    errors = column(tightened, "tolerance", "L2")
    enough = number("the tolerance is about #", lesson)
    assert errors[1e-1] > 1.01 * errors[enough] and errors[enough] == approx(errors[1e-8], rel=1e-3)
    assert round(errors[1e-8], 4) == number("stops falling, at #", lesson)


def oscillation(lesson, galerkin, checked, refined, explained, supg):
    v, k, h = 1, 0.01, 0.1
    peclet = v * h / (2 * k)

    def beside_wall(n):
        factor = (1 - v / (2 * k * n)) / (1 + v / (2 * k * n))
        return (factor - factor**n) / (1 - factor**n)

    assert number("cell Peclet +#", checked) == number(r"Here `Pe` is\s#", lesson) == approx(peclet)
    assert column(galerkin, "result", "value")["last"] == approx(beside_wall(10))
    rows = table(refined, "n")
    assert rows["last"] == approx([beside_wall(n) for n in (10, 20, 50, 100)], abs=1e-7)
    assert rows["min u"] == approx([beside_wall(10), beside_wall(20), 0, 0], abs=1e-6)
    tau = h / (2 * v) * (1 / tanh(peclet) - 1 / peclet)
    assert table(explained, "point  Pe")["tau"] == approx([tau] * 6, abs=1e-7)
    assert number(r"dw/dx +0 +#", explained) == approx(k + tau * v**2, abs=1e-7)
    assert column(supg, "result", "value")["last"] == approx(exp(-2 * peclet), rel=1e-5)


def memory(lesson, compared):
    rows = table(compared, "device")
    assert number("# elements", compared) == 2 * 20**3
    assert {"buffers", "mapped"} <= set(rows["memory"]) <= set(re.findall(r"^\| `([\w-]+)`", lesson, re.M))
    assert {"gain, %", "over mapped, %"} <= set(rows)
    causes, builds = table(compared, "row"), table(compared[compared.index("Building the system"):], "row")
    assert max(builds["difference"]) < 1e-12
    for name, moved, gain in zip(causes["row"], causes["MB out"], builds["gain, %"]):
        if "buffers" in name:
            assert moved > 0 and gain == "-"
        else:
            assert re.fullmatch(r"(tie|[-+]\d+) \(.* to .*\)", gain)
    assert "copies" in causes


def tuning(lesson, matmul, integration):
    ladders = {lab: list(dict.fromkeys(re.findall(rf"lab/{lab}/\d-(\w+)\.cl", lesson)))
               for lab in ("matmul", "integration")}
    assert table(matmul, "kernel")["kernel"] == [*ladders["matmul"], "inputs/tutorial/8-matmul.cl"]
    assert table(integration, "kernel")["kernel"] == ladders["integration"]
    for scores in matmul, integration:
        assert set(table(scores, "kernel")["status"]) == {"ok"}
    rows = table(matmul, "kernel")
    for rate, milliseconds in zip(rows["alone GFLOP/s"], rows["alone ms"]):
        fastest, slowest = (2 * 256**3 / 1e6 / (milliseconds + rounding) for rounding in (-0.0005, 0.0005))
        assert slowest - 0.05 <= rate <= fastest + 0.05


def introduction(lesson, devices):
    assert table(devices, "index")["index"][0] == 0


CHECKS = {"1-weak-form": weak_form, "2-mesh": mesh, "3-element": element, "4-assembly": assembly,
          "5-solve": solve, "6-oscillation": oscillation, "7-memory": memory, "8-kernel": tuning,
          "README": introduction}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_prints_what_the_lesson_says(prismfem, page):
    (prismfem.folder / "inputs").symlink_to(INPUTS)
    outputs = []
    for program, *arguments in commands(page):
        if program == "cat":
            outputs.append("".join((prismfem.folder / name).read_text() for name in arguments))
        else:
            assert program == "prismfem"
            outputs.append(prismfem.run(*arguments).stdout)
    assert outputs and all(outputs)
    CHECKS[page.stem](page.read_text(), *outputs)
    for name in re.findall(r"`([\w-]+\.out[\w./]*)`", page.read_text()):
        assert (prismfem.folder / name).exists()


@pytest.mark.parametrize("path", sorted(INPUTS.glob("tutorial/*.xml")), ids=lambda path: path.stem)
def test_every_input_meets_its_expectations(prismfem, path):
    assert prismfem.solve(path)["checks"]


@pytest.mark.parametrize("page", [*PAGES, REFERENCE], ids=lambda page: page.stem)
def test_every_path_exists(page):
    text = page.read_text()
    for path in re.findall(rf"\b(?:{'|'.join(SOURCE_FOLDERS)}|inputs|kernels)/[\w./-]*\w", text):
        assert (ROOT / path).exists(), path
    for link in re.findall(r"\]\(([\w./-]+)", text):
        assert (page.parent / link).exists(), link


def test_the_reference_has_every_option_and_variable(prismfem):
    sources = "".join(path.read_text() for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*.c"))
    names = re.findall(r'"(PRISMFEM_\w+)"', sources)
    names += re.findall(r"--[a-z-]+", prismfem.run("--help").stdout)
    assert [name for name in names if f"`{name}" not in REFERENCE.read_text()] == []
