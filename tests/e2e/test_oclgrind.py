"""The solver's kernels on Oclgrind, a simulated device that reports races and stray accesses."""
import os
import shutil

import pytest

# Marked slow because the sanitizers would add nothing to what Oclgrind sees.
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("oclgrind"), reason="no Oclgrind")]

SQUARE = """Point(1) = {0, 0, 0, 1};
edge[] = Extrude {1, 0, 0} { Point{1}; Layers{2}; };
base[] = Extrude {0, 1, 0} { Line{edge[1]}; Layers{2}; Recombine; };
"""
HEXAHEDRA = SQUARE + "Extrude {0, 0, 1} { Surface{base[1]}; Layers{2}; Recombine; }"
SCRIPTS = {"hexahedra": HEXAHEDRA, "tetrahedra": HEXAHEDRA.replace("Recombine;", ""),
           "mixed": SQUARE + "Extrude {0, 0, 1} { Surface{base[1]}; }"}

# u = 1 + x solves each of these: all have a diffusivity of 2 at x = 1.
WALLS = """<boundaries><fixed where="x &lt; 1e-6" value="1"/>
  <transfer where="x > 1 - 1e-6" coefficient="2" ambient="3"/></boundaries>
  <results><error name="error" exact="1 + x" norm="max"/></results>"""
LINEAR = '<material><diffusivity value="2"/><velocity x="1 + y"/><source value="1 + y"/></material>'
NONLINEAR = """<table name="k" path="k.csv"/><initial value="1"/>
  <material><diffusivity value="k(u)"/><source value="-1"/></material>"""
FIELD = """<field name="h" problem="first.xml" view="u"/><field name="q" problem="first.xml" view="flux"/>
  <material><diffusivity value="2"/><velocity x="-q_x*h"/><source value="2 + 2*x"/></material>"""
TRANSIENT = LINEAR + '<initial value="1 + x"/><time end="2" step="1"/>'


def mesh(cells):
    source = f'<file path="{cells}.geo"/>' if cells in SCRIPTS else '<box nx="3" ny="2" nz="2"/>'
    return f"<mesh>{source}</mesh>"


@pytest.mark.parametrize("cells, order, body, memory, assembly", [
    pytest.param("prisms", 1, LINEAR, "buffers", "host", id="prisms"),
    pytest.param("prisms", 1, TRANSIENT, "mapped", "device", id="transient"),
    pytest.param("prisms", 2, LINEAR, "buffers", "device", id="second-order"),
    pytest.param("hexahedra", 1, NONLINEAR, "buffers", "device", id="table"),
    pytest.param("tetrahedra", 2, LINEAR, "mapped", "host", id="tetrahedra"),
    pytest.param("mixed", 1, LINEAR, "buffers", "host", id="pyramids"),
    pytest.param("prisms", 1, FIELD, "buffers", "host", id="fields")])
def test_no_diagnostic_and_the_right_answer(prismfem, cells, order, body, memory, assembly):
    prismfem.write(f"{cells}.geo", SCRIPTS.get(cells, "") + "\n")
    prismfem.write("k.csv", "0,0\n1.5,1.5\n4,4\n")
    prismfem.write("first.xml", f'<problem version="1">{mesh(cells)}{LINEAR}{WALLS}</problem>')
    log = prismfem.folder / "oclgrind.log"
    problem = prismfem.problem(f'{mesh(cells)}<method order="{order}"/>{body}{WALLS}')
    prismfem.run("check", problem)  # caches the mesh: Oclgrind's C++ library may be too old for Gmsh
    summary = prismfem.solve(problem, "--memory", memory, "--assembly", assembly,
                             wrapper=["oclgrind", "--data-races", "--uniform-writes", "--log", log])
    assert "Oclgrind" in summary["compute"]["device"]
    assert not log.exists() or log.read_text() == ""
    assert summary["results"]["error"] < 1e-6


@pytest.mark.skipif("PRISMFEM_TEST_SOLVER_RACES" not in os.environ, reason="it takes over a minute")
def test_the_device_solver_has_no_race(prismfem):
    """Oclgrind is no CPU, so the kernels take the shape that they have on a GPU."""
    log = prismfem.folder / "oclgrind.log"
    problem = prismfem.problem(f'<mesh><box nx="260" ny="1"/></mesh>{LINEAR}{WALLS}')
    prismfem.run("check", problem)
    summary = prismfem.solve(problem, "--solver", "device",
                             wrapper=["oclgrind", "--data-races", "--uniform-writes", "--log", log])
    assert not log.exists() or log.read_text() == ""
    assert summary["results"]["error"] < 1e-4 and "sweep_forward" in summary["solver_kernels"]
