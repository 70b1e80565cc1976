"""Materials, boundary conditions, flows and results, against solutions in closed form."""
import math

import pytest
from pytest import approx

from support import INPUTS

BOX = '<mesh><box nx="3" ny="2" nz="4"/></mesh>'
CONDUCTOR = '<material><diffusivity value="1"/></material>'
HEATED = '<material><diffusivity value="1"/><source value="1"/></material>'
EXACTLY = {"rel": 1e-9, "abs": 1e-9}

# The unit square in two halves that meet in the curve "seam".
HALVES = """
  Point(1) = {0, 0, 0}; Point(2) = {0.5, 0, 0}; Point(3) = {1, 0, 0};
  Point(4) = {1, 1, 0}; Point(5) = {0.5, 1, 0}; Point(6) = {0, 1, 0};
  For i In {1:6}
    Line(i) = {i, i % 6 + 1};
  EndFor
  Line(7) = {2, 5}; Mesh.MeshSizeMax = 0.3;
  Curve Loop(1) = {1, 7, 5, 6}; Plane Surface(1) = {1};
  Curve Loop(2) = {7, -4, -3, -2}; Plane Surface(2) = {2}; Recombine Surface{2};
  Physical Surface("left") = {1}; Physical Surface("right") = {2};
  Physical Curve("west") = {6}; Physical Curve("east") = {3}; Physical Curve("seam") = {7};
  Physical Curve("sides") = {1, 2, 4, 5};"""
LAYERS = """<mesh><extrude path="halves.geo">
  <layer name="low" top="0.4" cells="2" grading="2"/><layer name="high" top="1" cells="2"/>
  </extrude></mesh>"""


def flows(*boundaries):
    return "".join(f'<flow name="{name}" on="{name}"/>' for name in boundaries)


@pytest.fixture
def balanced(prismfem):
    """Gives the results of a problem on which all ranks agree, and whose budget closes without a warning."""
    prismfem.write("halves.geo", HALVES)

    def results(source):
        summary = prismfem.solve_on_all_ranks(source, tolerance=1e-9)
        assert summary["balance"]["relative"] < 1e-9
        assert not summary.get("warnings")
        return summary["results"]
    return results


@pytest.mark.parametrize("assembly", ["host", "device"])
@pytest.mark.parametrize("memory", ["buffers", "mapped", "svm-coarse", "svm-fine"])
def test_the_cube_agrees_with_dolfinx_and_mfem(prismfem, memory, assembly):
    summary = prismfem.solve(INPUTS / "cube.xml", "--device", "cpu", "--memory", memory,
                             "--assembly", assembly)
    assert (summary["compute"]["memory"], summary["compute"]["assembly"]) == (memory, assembly)
    assert (summary["mesh"]["nodes"], summary["solver"]["unknowns"]) == (17**3, 15**3)
    assert summary["results"]["total"] == approx(0.0198216911, abs=2e-10)
    assert summary["solution"]["max"] == approx(0.05596039, abs=1e-8)


def test_flows_come_from_the_residual_and_not_from_gradients(balanced):
    assert balanced(f"""{BOX}{HEATED}<boundaries><fixed on="zmin, zmax" value="300"/></boundaries>
      <results>{flows("zmin", "zmax", "xmin")}<flow name="all" on="*"/>
        <flow name="lid" where="z > 0.99"/><maximum name="peak"/></results>""") == approx(
        {"zmin": 0.5, "zmax": 0.5, "xmin": 0, "all": 1, "lid": 0.5, "peak": 300.125}, **EXACTLY)


def test_every_kind_of_result(balanced):
    """u = x + 2y + 3z."""
    assert balanced(f"""{BOX}{CONDUCTOR}<boundaries><fixed on="*" value="x + 2*y + 3*z"/></boundaries>
      <results>
        <probe name="inside" x="0.1" y="0.2" z="0.3"/><probe name="corner" x="1" y="1" z="1"/>
        <probe name="slope" x="0.5" y="0.5" z="0.5" value="dy(u) + x"/>
        <integral name="whole"/><integral name="lower" value="u" where="0.5 > z"/>
        <integral name="lid" on="zmax"/><integral name="gauss" on="*" value="x*normal_x + z*normal_z"/>
        <average name="mean" region="box"/><average name="weighted" on="xmin" weight="z"/>
        <minimum name="least" on="ymax"/><maximum name="most" value="-u" where="z > 0.5"/>
        <maximum name="steepest" value="dz(u)" on="6"/>
        <error name="L2" exact="2*y + 3*z"/><error name="H1" exact="x" norm="H1"/>
        <error name="max" exact="x + 3*z" norm="max"/><derived name="ratio" value="lid/whole"/>
      </results>""") == approx(
        {"inside": 1.4, "corner": 6, "slope": 2.5, "whole": 3, "lower": 1.125, "lid": 4.5, "gauss": 2,
         "mean": 3, "weighted": 3, "least": 2, "most": -1.5, "steepest": 3, "L2": math.sqrt(1 / 3),
         "H1": math.sqrt(13), "max": 2, "ratio": 1.5}, **EXACTLY)


def test_conditions_add_up_on_a_face_and_fixed_overrules_them(balanced):
    """With u = s z, the lid has s = 1 + 2 + 4 (3 - s) + (5 - s)."""
    assert balanced(f"""{BOX}{CONDUCTOR}<boundaries>
        <fixed on="zmin" value="7"/><flux on="zmin, zmax" value="1"/><flux on="zmax" total="2"/>
        <transfer on="zmin, zmax" coefficient="4" ambient="3"/><fixed where="0.01 > z" value="0"/>
        <transfer where="z > 0.99" coefficient="1" ambient="5"/><inflow on="zmax" value="9"/>
      </boundaries><results>{flows("zmin", "zmax")}<average name="lid" on="zmax"/></results>""") == approx(
        {"zmin": 20 / 6, "zmax": -20 / 6, "lid": 20 / 6}, **EXACTLY)


def test_the_later_fixed_value_holds_at_a_shared_node(prismfem):
    assert prismfem.solve(f"""{BOX}{CONDUCTOR}<boundaries>
        <fixed on="xmin" value="1"/><fixed on="zmin" value="2"/><fixed on="xmax" value="3"/></boundaries>
      <results><probe name="a" y="0.5"/><probe name="b" x="1" y="0.5"/></results>""")["results"] == approx(
        {"a": 2, "b": 3})


def test_a_node_of_two_fixed_boundaries_splits_its_flow_by_area(prismfem):
    """Two prisms with no unknown: each square face has the same area at every node of an upright edge."""
    summary = prismfem.solve_on_all_ranks(f"""<mesh><box/></mesh>{HEATED}
      <boundaries><fixed on="xmin, xmax, ymin, ymax" value="2"/></boundaries>
      <results>{flows("xmin", "xmax", "ymin", "ymax", "zmin")}<integral name="total"/></results>""")
    assert summary["solver"]["unknowns"] == 0
    assert summary["results"] == approx(
        {"xmin": 0.25, "xmax": 0.25, "ymin": 0.25, "ymax": 0.25, "zmin": 0, "total": 2}, **EXACTLY)


@pytest.mark.parametrize("inlet", ["fixed", "inflow"])
def test_nothing_is_trapped_at_a_free_outlet(balanced, inlet):
    assert balanced(f"""{BOX}<material><velocity z="1"/><diffusivity value="0.1"/></material>
      <boundaries><{inlet} on="zmin" value="1"/></boundaries>
      <results>{flows("zmin", "zmax")}<error name="error" exact="1" norm="max"/></results>""") == approx(
        {"zmin": -1, "zmax": 1, "error": 0}, **EXACTLY)


def test_inflow_acts_only_where_fluid_enters_and_flows_have_parts(balanced):
    """m v = 6 and k = 2, so u = 5 - 4 exp(3 (z - 1)), which SUPG gives exactly at the nodes."""
    lag = 4 * math.exp(-3)
    assert balanced(f"""{BOX}<material><capacity value="3"/><velocity z="2"/><diffusivity value="2"/>
      </material><boundaries><inflow on="*" value="5"/><fixed on="zmax" value="1"/></boundaries>
      <results>{flows("zmin", "zmax", "xmin")}<error name="error" exact="5 - 4*exp(3*z - 3)" norm="max"/>
        <flow name="carried_in" on="zmin" part="advective"/><flow name="in" on="zmin" part="diffusive"/>
        <flow name="carried_out" on="zmax" part="advective"/><flow name="out" on="zmax" part="diffusive"/>
      </results>""") == approx({"zmin": -30, "zmax": 30, "xmin": 0, "error": 0, "carried_in": -6 * (5 - lag),
                                "in": -6 * lag, "carried_out": 6, "out": 24}, **EXACTLY)


@pytest.mark.parametrize("scale", [1, 1e-10])
def test_supg_suits_flat_cells_at_any_scale(prismfem, scale):
    assert prismfem.solve(f"""<mesh><box x1="1000" y1="1000" nx="2" ny="2" nz="10"/></mesh>
      <material><velocity z="{scale}"/><diffusivity value="0.01*{scale}"/></material>
      <boundaries><fixed on="zmin" value="0"/><fixed on="zmax" value="1"/></boundaries>
      <results><probe name="u9" x="300" y="600" z="0.9"/></results>""")["results"]["u9"] == approx(
        math.exp(-10), rel=1e-4)


def test_later_materials_override_and_totals_are_spread(balanced):
    """The upper layer makes 3 in all, which crosses the lower one, of conductivity 2."""
    assert balanced(f"""{LAYERS}{CONDUCTOR}<material region="low"><diffusivity value="2"/></material>
      <material region="high:left, high:right"><source total="3"/></material>
      <boundaries><fixed on="zmin" value="0"/></boundaries>
      <results>{flows("zmin")}<minimum name="between" region="high"/><average name="top" on="zmax"/>
        <integral name="quarter" region="low:left" value="1"/></results>""") == approx(
        {"zmin": 3, "between": 0.6, "top": 1.5, "quarter": 0.2}, **EXACTLY)


@pytest.mark.parametrize("order", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_interior_surface_has_a_flow_from_either_side(balanced, order):
    """What enters and what the left half makes must cross the seam, whatever the mesh."""
    results = balanced(f"""{LAYERS}{CONDUCTOR}<material><velocity x="2"/></material>
      <material region="left"><source total="3"/></material>
      <method order="{order}"/><solver tolerance="1e-12"/>
      <boundaries><inflow on="west" value="1"/><flux on="zmax" where="0.5 > x" total="4"/></boundaries>
      <results>{flows("east")}<flow name="rightward" on="seam" from="left"/>
        <flow name="leftward" on="seam" from="right"/><integral name="area" on="seam" value="1"/>
        <flow name="lower" on="seam" from="low:left"/><flow name="upper" on="seam" from="high:left"/>
        <integral name="facing" on="seam" from="right" value="normal_x"/></results>""")
    assert results.pop("lower") + results.pop("upper") == approx(9, **EXACTLY)
    assert results == approx({"east": 9, "rightward": 9, "leftward": -9, "area": 1, "facing": -1}, **EXACTLY)


@pytest.mark.parametrize("condition", ['<fixed on="seam" value="1"/>', '<flux on="seam" value="8"/>',
                                       '<transfer on="seam" coefficient="2" ambient="5"/>'])
def test_a_condition_on_an_interior_surface_acts_once(prismfem, condition):
    prismfem.write("halves.geo", HALVES)
    results = prismfem.solve(f"""{LAYERS}{CONDUCTOR}<material region="right"><diffusivity value="3"/>
      </material><boundaries><fixed on="west, east" value="0"/>{condition}</boundaries>
      <results>{flows("west", "east", "seam")}<flow name="leftward" on="seam" from="left"/>
        <flow name="part" on="seam" from="left" where="z > 0.4"/><maximum name="peak"/>
      </results>""")["results"]
    assert results == approx({"west": 2, "east": 6, "seam": -8, "leftward": -2, "part": -1.2, "peak": 1},
                             **EXACTLY)


def test_a_fixed_region_supplies_what_leaves(balanced):
    assert balanced(f"""{LAYERS}{CONDUCTOR}
      <boundaries><fixed region="left" value="2"/><fixed on="east" value="1"/></boundaries>
      <results>{flows("east", "west")}<flow name="seam" on="seam" from="right"/>
        <flow name="supplied" on="seam" from="left"/><average name="held" region="left"/>
      </results>""") == approx({"east": 2, "west": 0, "seam": -2, "supplied": 2, "held": 2}, **EXACTLY)


def test_a_surface_along_the_flow_passes_nothing_where_it_meets_fixed_faces(balanced):
    assert balanced(f"""{BOX}{HEATED}
      <boundaries><periodic on="xmin" with="xmax"/><periodic on="ymin" with="ymax"/>
        <fixed on="zmin" value="0"/></boundaries><results>{flows("xmin", "ymax", "zmin")}</results>
      """) == approx({"xmin": 0, "ymax": 0, "zmin": 1}, **EXACTLY)


def test_general_terms_state_the_same_equation_as_coefficients(prismfem, balanced):
    rest = f"""{BOX}<method stabilization="none"/><boundaries><fixed on="zmin" value="1"/></boundaries>
      <results><integral name="total"/><flow name="base" on="zmin" part="diffusive"/></results>"""
    diffusion = "".join(f'<term test="{d}" trial="{d}" value="2"/>' for d in "xyz")
    by_terms = balanced(f"""{rest}<material>{diffusion}<term test="value" trial="z" value="3"/>
      <term test="value" trial="value" value="4"/><term test="value" value="5"/>
      <term test="z" value="6"/></material>""")
    by_name = prismfem.solve(f"""{rest}<material><diffusivity value="2"/><velocity z="3"/>
      <reaction value="4"/><source value="5"/></material>""".replace(
        "</boundaries>", '<flux on="zmax" value="6"/></boundaries>'))["results"]
    assert by_terms == approx({"total": by_name["total"], "base": by_name["base"] - 6}, **EXACTLY)


@pytest.mark.parametrize("axes", ["x", "xy", "xyz"])
def test_periodic_directions(prismfem, axes):
    """Only the periodic directions vary, and not with a slope of zero at the faces."""
    phase = " + ".join(axes)
    pairs = "".join(f'<periodic on="{d}min" with="{d}max"/>' for d in axes)
    summary = prismfem.solve_on_all_ranks(f"""<method order="2"/>
      <mesh><box {" ".join(f'n{d}="6"' for d in axes)}/></mesh>
      <parameter name="exact" value="sin(2*pi*({phase}))"/>
      <material><diffusivity value="0.01"/><reaction value="1"/>
        <source value="(1 + 0.04*pi^2*{len(axes)})*exact"/></material><boundaries>{pairs}</boundaries>
      <results><error name="error" exact="exact"/><integral name="open" on="xmin, xmax" value="1"/>
        <probe name="near" y="0.3" z="0.2"/><probe name="far" x="1" y="0.3" z="0.2"/></results>""")
    assert summary["solver"]["unknowns"] == 12**len(axes) * 3**(3 - len(axes))
    assert summary["results"]["error"] < 0.01 * len(axes)
    assert summary["results"]["near"] == approx(summary["results"]["far"], abs=1e-12)


def test_a_star_leaves_out_periodic_faces_which_have_flows_of_their_own(balanced):
    """u = z, and the fluid carries its mean across."""
    assert balanced(f"""{BOX}
      <material><diffusivity xx="1" yy="1" zz="1" xz="0.25"/><velocity x="2"/></material>
      <boundaries><periodic on="xmin" with="xmax"/><fixed on="zmin, zmax" value="z"/></boundaries>
      <results><flow name="carried" on="xmax" part="advective"/><flow name="all" on="*"/>
        <flow name="conducted" on="xmax" part="diffusive" where="between(z, 0.25, 0.75)"/>
        <integral name="area" on="*" value="1"/><error name="error" exact="z"/></results>""") == approx(
        {"carried": 1, "conducted": -0.125, "all": 0, "area": 4, "error": 0}, **EXACTLY)
