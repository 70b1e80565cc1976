"""Manufactured solutions: exact where the elements allow, and converging at their order elsewhere."""
import math

import pytest

from lattice import Lattice

# A tiny `wave` leaves a quadratic, and the same kernel.
MANUFACTURED = """
  <parameter name="wave" value="1"/>
  <parameter name="exact" value="1 + x*y - 2*z^2 + x^2 + y*z + wave*sin(2*x + y - 1.5*z)"/>
  <parameter name="kxx" value="1 + x"/><parameter name="kyy" value="2 - y"/>
  <parameter name="kzz" value="1 + z"/><parameter name="kxy" value="0.3*z"/>
  <parameter name="qx" value="kxx*dx(exact) + kxy*dy(exact) + 0.1*dz(exact)"/>
  <parameter name="qy" value="kxy*dx(exact) + kyy*dy(exact) - 0.2*dz(exact)"/>
  <parameter name="qz" value="0.1*dx(exact) - 0.2*dy(exact) + kzz*dz(exact)"/>
  <mesh><file path="lattice.msh"/></mesh>
  <material>
    <capacity value="2"/><velocity x="3" y="2*x" z="-1"/><reaction value="1 + y"/>
    <diffusivity xx="kxx" yy="kyy" zz="kzz" xy="kxy" xz="0.1" yz="-0.2"/>
    <source value="2*(3*dx(exact) + 2*x*dy(exact) - dz(exact)) - dx(qx) - dy(qy) - dz(qz) + (1 + y)*exact"/>
  </material>
  <boundaries><fixed on="*" value="exact"/></boundaries>
  <solver tolerance="1e-12"/>
  <results>
    <error name="L2" exact="exact"/><error name="H1" exact="exact" norm="H1"/>
    <error name="max" exact="exact" norm="max"/>
  </results>"""

FIRST_ORDER = [(kind, "linear") for kind in ("prisms", "tetrahedra", "hexahedra", "pyramids", "all four")]
SECOND_ORDER = [("prisms", "quadratic"), ("prisms", "serendipity"), ("tetrahedra", "quadratic"),
                ("hexahedra", "quadratic"), ("hexahedra", "serendipity"), ("no pyramids", "quadratic")]


@pytest.mark.parametrize("kind, degree", FIRST_ORDER + SECOND_ORDER)
def test_errors_fall_at_the_order_of_the_cells(prismfem, kind, degree):
    order = 1 if degree == "linear" else 2
    errors = []
    for n in (6, 12) if order == 1 else (4, 6):
        prismfem.write("lattice.msh", Lattice(kind, n, degree, warp=0.3).msh())
        errors.append((n, prismfem.solve(MANUFACTURED)["results"]))
    (n0, coarse), (n1, fine) = errors
    assert math.log(coarse["L2"] / fine["L2"], n1 / n0) == pytest.approx(order + 1, abs=0.15)
    assert math.log(coarse["H1"] / fine["H1"], n1 / n0) == pytest.approx(order, abs=0.15)


@pytest.mark.parametrize("degree", ["quadratic", "serendipity"])
def test_supg_keeps_a_quadratic_exact_with_variable_diffusivity(prismfem, degree):
    prismfem.write("lattice.msh", Lattice("no pyramids", 4, degree).msh())
    errors = prismfem.solve_on_all_ranks(MANUFACTURED, "--set", "wave=1e-30")["results"]
    assert max(errors.values()) < 1e-11


def test_a_mixed_mesh_gives_one_answer_on_all_ranks(prismfem):
    prismfem.write("lattice.msh", Lattice("all four", 4, warp=0.3).msh())
    prismfem.solve_on_all_ranks(MANUFACTURED, tolerance=1e-10)


def test_raising_a_mesh_gives_the_second_order_one(prismfem):
    prismfem.write("lattice.msh", Lattice("no pyramids", 2).msh())
    raised = prismfem.solve(MANUFACTURED + '<method order="2"/>')["results"]
    prismfem.write("lattice.msh", Lattice("no pyramids", 2, "quadratic").msh())
    assert prismfem.solve(MANUFACTURED)["results"] == pytest.approx(raised, rel=1e-9)
