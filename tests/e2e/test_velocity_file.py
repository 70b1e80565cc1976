"""<velocity from> a field in a file: which faces are walls, and what the correction conserves."""
import json
from math import atan2, cos, pi, sin

import numpy as np
import pytest
from pytest import approx

from grids import lattice, vtu

FIELD = '<field name="U" path="flow.vtu" view="U"/>'
CARRIED = '<material><diffusivity value="0.1"/><velocity from="U"/></material>'
ONE_ENTERS = '<boundaries><inflow on="*" value="1"/></boundaries>'
OWN_MESH = '<mesh geometry="plane"><file path="flow.vtu"/></mesh>'
slow = pytest.mark.slow


def box(nx, ny, geometry="plane"):
    return f'<mesh geometry="{geometry}"><box nx="{nx}" ny="{ny}"/></mesh>'


def write(prismfem, grid, velocity, per_cell=False):
    grid.sample("U", lambda x, y, z: np.array(velocity(x, y), float), per_cell)
    prismfem.write("flow.vtu", vtu(grid, form="raw"))


def flows(*names, of=""):
    return "".join(f'<flow name="{name}" on="{name}" {of}/>' for name in names)


def assert_conserved(budget):
    assert sum(abs(line["rate"]) for line in budget if line["kind"] == "unconserved") < 1e-8
    assert sum(line["rate"] for line in budget) == approx(0, abs=1e-8)


def test_a_gradient_is_removed_and_inlet_and_outlet_are_balanced(prismfem):
    """1 + x/2 becomes the harmonic mean of its two ends."""
    write(prismfem, lattice(8, 4), lambda x, y: (1 + x / 2, 0))
    case = prismfem.problem(FIELD + box(8, 4) + CARRIED.replace('"U"', '"U" times="2"') + ONE_ENTERS
                            + f'<results>{flows("xmin", "xmax", "ymin")}</results>')
    assert "U corrected by 12%, 1.2 passes by xmin, xmax" in prismfem.run("solve", case).stdout
    summary = json.loads((prismfem.folder / "case.out/summary.json").read_text())
    change = ((0.05 ** 2 + 1 / 48) / (19 / 12)) ** 0.5  # of which cells of size h miss under h^2 / 2
    assert summary["velocities"] == {"U": {
        "correction": approx(change, rel=1 / 128), "given_inflow": approx(1), "given_outflow": approx(1.5),
        "flow": approx(1.2), "openings": ["xmin", "xmax"]}}
    assert summary["results"] == approx({"xmin": -2.4, "xmax": 2.4, "ymin": 0})
    assert summary["solution"] == approx({"min": 1, "max": 1})
    assert len(summary["warnings"]) == 1 and "changed it by 12%" in summary["warnings"][0]


def eddy(x, y):
    return sin(pi * x) * cos(pi * y), -cos(pi * x) * sin(pi * y)


def lid(x, y):
    return (1, 0) if y == 1 else (sin(pi * x) ** 2 * y * (3 * y - 2), -pi * sin(2 * pi * x) * y * y * (y - 1))


def bend(x, y, z):
    return (1 + x) * cos(y * pi / 2), (1 + x) * sin(y * pi / 2), 0


OPENINGS = {  # the field's grid, its velocity, whether by cells, our mesh, the open boundaries, and the flow
    "stagnation": (lattice(8, 8), lambda x, y: (x, -y), True, box(8, 8), ["xmax", "ymax"], 15 / 16),
    "slip, coarser": (lattice(6, 6), eddy, True, box(30, 30), [], 0),
    "leaky lid": (lattice(10, 10), lid, False, box(10, 10), [], 0),
    "oblique": (lattice(2, 2), lambda x, y: (1, 0.1), False, box(3, 3),
                ["xmin", "xmax", "ymin", "ymax"], 1.1),
    "rotation": (lattice(2, 2), lambda x, y: (0.5 - y, x - 0.5), False, box(16, 16),
                 ["xmin", "xmax", "ymin", "ymax"], 0.5),
    "narrow": (lattice(4, 2), lambda x, y: (4 * y * (1 - y), 0), False, box(4, 2), ["xmin", "xmax"], 0.5),
    "faceted bend": (lattice(4, 5, place=bend).triangulated(), lambda x, y: (-y + 0.02 * x, x + 0.02 * y),
                     False, OWN_MESH, ["(unnamed)"], 1.5),
    "periodic": (lattice(6, 6), lambda x, y: (1 + sin(2 * pi * x) * y, 0), True,
                 box(6, 6) + '<boundaries><periodic on="xmin" with="xmax"/></boundaries>', [], 0),
}


@pytest.mark.parametrize("name", [pytest.param(name, marks=[slow] * (name != "slip, coarser"))
                                  for name in OPENINGS])
def test_walls_are_told_from_openings(prismfem, name):
    grid, velocity, per_cell, mesh, openings, flow = OPENINGS[name]
    write(prismfem, grid, velocity, per_cell)
    summary = prismfem.solve(FIELD + mesh + CARRIED
                             + '<material><reaction value="1"/><source value="x"/></material>')
    found = summary["velocities"]["U"]
    assert found["openings"] == openings and found["flow"] == approx(flow)
    assert_conserved(summary["budget"])
    if name in ("oblique", "rotation", "narrow"):
        assert found["correction"] < 1e-12


@slow
def test_cell_data_in_a_singular_corner_leave_its_walls_shut(prismfem):
    """Taylor's scraper: the wall y = 0 slides under the wall x = 0. No boundary has a name."""
    def scraped(x, y):
        a = atan2(y, x)
        f = pi * pi / 4 * sin(a) - pi / 2 * a * sin(a) - a * cos(a)
        slope = (pi * pi / 4 - 1 - pi / 2 * a) * cos(a) + (a - pi / 2) * sin(a)
        return slope * cos(a) + f * sin(a), slope * sin(a) - f * cos(a)
    write(prismfem, lattice(12, 12).triangulated(), scraped, per_cell=True)
    summary = prismfem.solve(FIELD + OWN_MESH + CARRIED + ONE_ENTERS + '''<results>
      <flow name="scraper" where="x == 0"/><flow name="floor" where="y == 0"/></results>''')
    assert summary["results"] == {"scraper": 0, "floor": 0} and summary["velocities"]["U"]["flow"] > 0.2


@slow
def test_on_a_line_the_flow_becomes_uniform(prismfem):
    write(prismfem, lattice(10), lambda x, y: (2 + 0.1 * sin(2 * pi * x), 0))
    found = prismfem.solve(f'''{FIELD}<mesh geometry="line"><box nx="100"/></mesh>{CARRIED}<method order="2"/>
      <boundaries><fixed on="*" value="x"/></boundaries><results><probe name="u" x="0.9"/></results>''')
    assert found["results"]["u"] == approx(np.expm1(18) / np.expm1(20), rel=1e-4)


def cooler(prismfem, per_cell):
    """Two channels, regions 1 and 3, with a solid between them. Their flows are 1/3 and -2/3. The field,
    which has noise inside, covers them alone."""
    def region(x, y, z):
        return 1 + int(3 * y)
    noise = np.random.default_rng(2)
    prismfem.write("mesh.vtu", vtu(lattice(8, 12).triangulated().sample("region", region, per_cell=True)))
    write(prismfem, lattice(8, 12).part(lambda *x: region(*x) != 2),
          lambda x, y: np.add((1 if y < 0.5 else -2, 0), noise.uniform(-0.04, 0.04, 2) * (0.1 < x < 0.9)),
          per_cell)
    return FIELD + '<mesh geometry="plane"><file path="mesh.vtu" regions="region"/></mesh>'


@pytest.mark.parametrize("method, ranks, per_cell", [
    ("", 2, True), pytest.param('order="2"', 1, False, marks=slow),
    pytest.param('stabilization="bounded"', 1, False, marks=slow)])
def test_two_fluids_and_a_solid(prismfem, method, ranks, per_cell):
    summary = prismfem.solve(cooler(prismfem, per_cell) + f'''<method {method}/>
      <equation name="T"><material><diffusivity value="0.1"/></material>
        <material region="1, 3"><velocity from="U" times="3"/></material>
        <material region="2"><source total="5"/></material>
        <boundaries><inflow on="*" value="0"/><contact between="1, 2" resistance="0.1"/></boundaries>
      </equation>
      <equation name="c" region="1, 3">{CARRIED}{ONE_ENTERS}</equation>
      <results><flow name="heat" of="T" where="x &lt; 1e-9 or x > 0.999"/>
        <flow name="lower" of="c" where="x > 0.999 and y &lt; 0.5"/>
        <flow name="upper" of="c" where="x &lt; 1e-9 and y > 0.5"/>
        <flow name="walls" of="c" where="x > 0.01 and x &lt; 0.99"/></results>''', ranks=ranks)
    assert summary["results"] == approx({"heat": 5, "lower": 1 / 3, "upper": 2 / 3, "walls": 0}, abs=1e-7)
    assert summary["equations"]["c"]["solution"] == approx({"min": 1, "max": 1})
    assert 1e-3 < summary["velocities"]["U"]["correction"] < 0.04
    for equation in summary["equations"].values():
        assert_conserved(equation["budget"])


@slow
def test_a_pipe_in_time_and_resumed(prismfem):
    """Poiseuille's flow passes pi/2, of which the linear data miss a part in 400."""
    write(prismfem, lattice(20, 5), lambda x, y: (0, 1 - x * x, 7))

    def pipe(end, *options, **settings):
        case = prismfem.problem(FIELD + box(20, 10, "axisymmetric") + CARRIED + ONE_ENTERS + f'''
          <time end="{end}" step="0.1"/><output every="0.2"><vtu/></output><results><integral name="held"/>
          <flow name="in" on="ymin" over="integral"/>
          <flow name="out" on="ymax" over="integral"/></results>''')
        return prismfem.json("solve", case, *options, **settings)
    whole = pipe(0.8)
    found, flow = whole["results"], whole["velocities"]["U"]["flow"]
    assert flow == approx(pi / 2, rel=1e-3)
    assert [-found["in"], found["held"] + found["out"]] == approx([0.8 * flow] * 2)
    pipe(0.4)
    assert pipe(0.8, "--resume")["results"] == approx(found)
    write(prismfem, lattice(20, 5), lambda x, y: (0, 1))
    pipe(0.8, "--resume", status=2)


@slow
def test_a_velocity_from_a_msh_file_in_3d(prismfem):
    prismfem.run("solve", prismfem.write("head.xml", '''<problem><mesh><box nx="4" ny="3" nz="3"/></mesh>
      <material><diffusivity value="2"/></material>
      <boundaries><fixed on="xmin, xmax" value="-x"/></boundaries><output><msh/></output></problem>'''))
    summary = prismfem.solve(f'''<field name="U" path="head.out/solution.msh" view="flux"/>{CARRIED}
      {ONE_ENTERS}<mesh><box nx="3" ny="2" nz="5"/></mesh><results>{flows("xmax", "zmin")}</results>''')
    assert summary["results"] == approx({"xmax": 2, "zmin": 0})


def test_mistakes_are_named(prismfem):
    grid = lattice(4, 4).triangulated().sample("p", lambda *x: 1.0)
    write(prismfem, grid.part(lambda x, y, z: y < 0.5), lambda x, y: (1, 0))
    assert 'case.xml:2: the field "U" does not cover' in prismfem.refusal(FIELD + box(8, 8) + "\n" + CARRIED)
    assert "is a scalar" in prismfem.refusal(FIELD.replace('view="U"', 'view="p"') + OWN_MESH + CARRIED)
    found = prismfem.json("check", prismfem.problem(FIELD + OWN_MESH + CARRIED + '''<boundaries>
      <inflow where="x == 0" value="0"/><inflow where="y == 0" value="1"/></boundaries>'''))
    assert len(found["warnings"]) == 1 and "case.xml:2: nothing enters by this" in found["warnings"][0]


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=slow)])
def test_seepage_is_found_by_what_it_makes_up(prismfem, ranks):
    write(prismfem, lattice(8, 4), lambda x, y: (1 + 0.02 * x, -0.02 * y))
    summary = prismfem.solve(FIELD + box(8, 4) + CARRIED + ONE_ENTERS
                             + f'<results>{flows("xmax", "ymin", "ymax")}</results>', ranks=ranks)
    assert summary["results"] == approx({"xmax": 1.02, "ymin": 0, "ymax": -0.02}, abs=1e-7)


def test_openings_can_be_named(prismfem):
    """What enters at a glance by one wall leaves by the other, so nothing is lacking."""
    write(prismfem, lattice(8, 4, place=lambda x, y, z: (5 * x, y, z)), lambda x, y: (1, 0.04))
    rest = box(8, 4).replace("nx", 'x1="5" nx') + CARRIED + ONE_ENTERS + f'<results>{flows("ymax")}</results>'
    summary = prismfem.solve(FIELD + rest)
    assert summary["results"]["ymax"] == approx(0, abs=1e-9)
    assert "passes 0.4 through boundaries that were taken for walls" in summary["warnings"][0]
    summary = prismfem.solve(FIELD.replace("/>", ' openings="xmin, xmax, ymin, ymax"/>') + rest)
    assert summary["results"]["ymax"] == approx(0.2) and summary["warnings"] == []
    assert "outlet" in prismfem.refusal(FIELD.replace("/>", ' openings="outlet"/>') + rest)
