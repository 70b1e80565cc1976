"""<periodic> by a rotation, and on lines and in planes."""
from math import cos, log2, pi, sin

import pytest
from pytest import approx

CONDUCTS = '<material><diffusivity value="1"/></material>'
WALLS = '<periodic on="first" with="second"/>'
slow = pytest.mark.slow


def sector(angle, inner=1, n=6, around=8, bend=0):
    """From the radius `inner` to 2, in two rings. A `bend` twists the outer ring's walls."""
    middle = (inner + 2) / 2
    points = "".join(f"Point({10 * (j + 1) + i}) = {{{r * cos(a + b)}, {r * sin(a + b)}, 0}};\n"
                     for j, a in enumerate((0, angle / 2, angle))
                     for i, (r, b) in enumerate(((inner, 0), (middle, 0), (2, bend))) if r > 0)
    arcs = "".join(f"Circle({10 * j + i}) = {{{10 * j + i}, 1, {10 * j + 10 + i}}};\n"
                   for j in (1, 2) for i in range(inner == 0, 3))
    return f"""Point(1) = {{0, 0, 0}};\n{points}{arcs}
        Line(1) = {{{10 if inner else 1}, 11}}; Line(2) = {{11, 12}};
        Line(3) = {{{30 if inner else 1}, 31}}; Line(4) = {{31, 32}};
        Curve Loop(1) = {{1, 11, 21, -3{", -20, -10" if inner else ""}}}; Plane Surface(1) = {{1}};
        Curve Loop(2) = {{2, 12, 22, -4, -21, -11}}; Plane Surface(2) = {{2}};
        Transfinite Curve{{:}} = {around // 2 + 1}; Transfinite Curve{{1:4}} = {n // 2 + 1};
        Transfinite Surface{{2}} = {{11, 12, 32, 31}}; Recombine Surface{{2}};
        Physical Surface("core") = {{1}}; Physical Surface("ring") = {{2}};
        Physical Curve("first") = {{1, 2}}; Physical Curve("second") = {{3, 4}};
        Physical Curve("rim") = {{12, 22{", 10, 20" if inner else ""}}};
        """


def plane(prismfem, script, method=""):
    prismfem.write("sector.geo", script)
    return f'<mesh geometry="plane"><file path="sector.geo"/></mesh><method {method}/>'


def solid(prismfem, script, method="", cells=2):
    prismfem.write("sector.geo", script)
    return (f'<mesh><extrude path="sector.geo"><layer top="0.5" cells="{cells}"/></extrude></mesh>'
            f'<method {method}/>')


def harmonic(k):
    """It has a slope across both walls."""
    return f"(x^2 + y^2)^({k}/2) * sin({k}*atan2(y, x) + 1) / 2^{k}"


@pytest.mark.parametrize("k, inner, bend, make", [
    (2, 1, 0, plane), (4, 0, 0, solid), pytest.param(3, 1, 0.2, plane, marks=slow),
    pytest.param(2, 0, 0, solid, marks=slow)])
def test_a_sector_converges_to_a_harmonic(prismfem, k, inner, bend, make):
    """With k = 2 the walls are translates of each other too."""
    errors = [prismfem.solve(f"""{make(prismfem, sector(2 * pi / k, inner, n, 2 * n, bend))}{CONDUCTS}
        <boundaries>{WALLS}<fixed on="rim" value="{harmonic(k)}"/></boundaries>
        <results><error name="error" exact="{harmonic(k)}"/></results>""")["results"]["error"]
              for n in (8, 16)]
    assert log2(errors[0] / errors[1]) > 1.8 and errors[1] < 0.01


@slow
@pytest.mark.parametrize("make, inner", [(plane, 1), (solid, 0)])
def test_flows_through_the_walls_at_second_order(prismfem, make, inner):
    """What leaves by the first wall is the integral of du/dtheta / r, and of -r u for the swirl."""
    summary = prismfem.solve_on_all_ranks(f"""{make(prismfem, sector(pi / 2, inner, 12, 24), 'order="2"')}
        <material><diffusivity value="1"/><velocity x="-y" y="x"/>
          <source value="4*(x^2 + y^2)^2 * cos(4*atan2(y, x) + 1) / 16"/></material>
        <boundaries>{WALLS}<fixed on="rim" value="{harmonic(4)}"/></boundaries>
        <results><error name="error" exact="{harmonic(4)}"/><flow name="first" on="first"/>
          <flow name="second" on="second"/><flow name="carried" on="first" part="advective"/></results>""")
    results, height = summary["results"], 1 if make is plane else 0.5
    carried = -height * sin(1) * (64 - inner) / 96
    assert results["error"] < 5e-4 and summary["balance"]["relative"] < 1e-7
    assert results["carried"] == approx(carried, rel=1e-3)
    assert results["first"] - results["carried"] == approx(height * cos(1) * (16 - inner) / 16, rel=5e-3)
    assert results["second"] == approx(-results["first"], rel=1e-6)


@pytest.mark.parametrize("cells, order, ranks", [(3, 1, 1), (1, 2, 1), (2, 1, 3)])
@slow
def test_a_rotation_and_a_translation_with_a_contact(prismfem, cells, order, ranks):
    """The mean around the axis is 4 - r^2, and inside the contact at r = 1 it is higher by 2/6."""
    summary = prismfem.solve(f"""{solid(prismfem, sector(pi / 3, 0, 12, 24), f'order="{order}"', cells)}
        <material><diffusivity value="1"/><source value="4"/><term test="z" value="-1"/></material>
        <boundaries>{WALLS}<periodic on="zmin" with="zmax"/><fixed on="rim" value="{harmonic(6)}"/>
          <contact between="core, ring" conductance="6"/></boundaries>
        <results><probe name="axis"/><flow name="low" on="zmin"/><flow name="first" on="first"/>
          <flow name="second" on="second"/><integral name="area" on="zmin" value="1"/>
        </results>""", ranks=ranks)
    results = summary["results"]
    assert results["axis"] == approx(4 + 2 / 6, rel=5e-3)
    assert results["first"] > 0.1 and results["second"] == approx(-results["first"], rel=1e-6)
    assert results["low"] == approx(results["area"], rel=1e-7)  # the term drives a flux of 1 downwards


@slow
@pytest.mark.parametrize("make", [plane, solid])
def test_a_bounded_pulse_swirls_through_the_walls(prismfem, make):
    summary = prismfem.solve_on_all_ranks(f"""
        {make(prismfem, sector(pi / 2, 0, 20, 40), 'stabilization="bounded"')}
        <material><velocity x="-y" y="x"/></material><boundaries>{WALLS}</boundaries>
        <initial value="if((x - 0.9)^2 + (y - 0.9)^2 &lt; 0.2, 1, 0)"/><time end="{pi / 2}" step="{pi / 8}"/>
        <results><minimum name="low" over="min"/><maximum name="high" over="max"/>
          <integral name="most" over="max"/><integral name="least" over="min"/>
          <probe name="back" x="0.9" y="0.9"/></results>""")
    results = summary["results"]
    assert results["low"] > -1e-7 and results["high"] < 1 + 1e-7 and summary["balance"]["relative"] < 1e-7
    assert results["least"] == approx(results["most"], rel=1e-3) and results["back"] > 0.95


@slow
def test_a_layer_pinches_out_in_a_curved_sector(prismfem):
    """The layer ends inside cells, at r = 0.7. Only the core is solved on, so its faces must match."""
    prismfem.write("sector.geo", sector(2 * pi / 3, 0, 12, 24))
    results = prismfem.solve(f"""<mesh><extrude path="sector.geo">
          <layer name="dome" top="0.2*(0.49 - x^2 - y^2)" cells="2" pinch="true"/><layer top="0.5"/>
        </extrude></mesh><method order="2"/><equation name="T" region="core">{CONDUCTS}
          <boundaries><fixed where="x^2 + y^2 > 0.99" value="{harmonic(3)}"/></boundaries></equation>
        <boundaries>{WALLS}</boundaries><results><error name="error" exact="{harmonic(3)}"/>
        </results>""")["results"]
    assert results["error"] < 1e-4


@slow
def test_an_oblique_axis_far_from_the_origin(prismfem):
    """Tetrahedra, in a quarter of a cylinder that is tilted about x and then moved."""
    prismfem.write("quarter.geo", """SetFactory("OpenCASCADE");
        Cylinder(1) = {0, 0, 0, 0, 0, 1, 1, Pi/2};
        Rotate{{1, 0, 0}, {0, 0, 0}, 0.6}{Volume{1};} Translate{1000, 2000, 0}{Volume{1};}
        Periodic Surface{5} = {4} Rotate{{0, -Sin(0.6), Cos(0.6)}, {1000, 2000, 0}, Pi/2};
        Mesh.MeshSizeMax = 0.2; Physical Volume("all") = {1}; Physical Surface("rim") = {1, 2, 3};
        Physical Surface("first") = {4}; Physical Surface("second") = {5};""")
    results = prismfem.solve(f"""<mesh><file path="quarter.geo"/></mesh><method order="2"/>{CONDUCTS}
        <parameter name="a" value="x - 1000"/><parameter name="b" value="(y - 2000)*cos(0.6) + z*sin(0.6)"/>
        <parameter name="exact" value="a*b*(a^2 - b^2) * 4"/>
        <boundaries>{WALLS}<fixed on="rim" value="exact"/></boundaries>
        <results><error name="error" exact="exact"/></results>""")["results"]
    assert results["error"] < 2e-3


@pytest.mark.parametrize("geometry, along", [("line", "x"), ("plane", "x"),
                                             pytest.param("axisymmetric", "y", marks=slow)])
def test_periodic_ends_with_a_contact(prismfem, geometry, along):
    """Under a mean slope of 1, a flux of 1/2 passes a period and a contact, each of resistance 1."""
    row, across = ("i/2, 0", "0, 1") if along == "x" else ("0, i/2", "1, 0")
    prismfem.write("ends.geo", f"""For i In {{0:2}}\nPoint(i + 1) = {{{row}, 0}};\nEndFor
        Line(1) = {{1, 2}}; Line(2) = {{2, 3}}; Transfinite Curve{{:}} = 4;""" + ("""
        Physical Curve("a") = {1}; Physical Curve("b") = {2};
        Physical Point("first") = {1}; Physical Point("second") = {3};""" if geometry == "line" else f"""
        Extrude{{{across}, 0}}{{Curve{{1, 2}}; Layers{{2}}; Recombine;}}
        Physical Surface("a") = {{6}}; Physical Surface("b") = {{10}};
        Physical Curve("first") = {{4}}; Physical Curve("second") = {{9}};"""))
    results = prismfem.solve(f"""<mesh geometry="{geometry}"><file path="ends.geo"/></mesh>
        <material><diffusivity value="1"/><term test="{along}" value="-1"/></material>
        <boundaries>{WALLS}
          <contact between="a, b" where="between({along}, 0.4, 0.6)" conductance="1"/></boundaries>
        <results><average name="slope" value="d{along}(u)"/>
          <flow name="out" on="first"/></results>""")["results"]
    assert results == approx({"slope": -0.5, "out": 0.5 * (pi if along == "y" else 1)}, abs=1e-7)


# A square, and elsewhere a square hole that is turned by 45 degrees.
PLUG = """SetFactory("OpenCASCADE");
Rectangle(1) = {0, 0, 0, 1, 1}; Rectangle(2) = {2, -1, 0, 3, 3}; Rectangle(3) = {3, 0, 0, 1, 1};
Rotate{{0, 0, 1}, {3.5, 0.5, 0}, Pi/4}{Surface{3};}
BooleanDifference{Surface{2}; Delete;}{Surface{3}; Delete;}
Transfinite Curve{:} = 4; Physical Surface("all") = Surface{:};
Physical Curve("first") = {1:4}; Physical Curve("second") = Curve In BoundingBox{2.5, -0.5, -1, 4.5, 1.5, 1};
"""


def test_what_is_not_periodic_is_refused(prismfem):
    def refusal(mesh, pair=WALLS):
        return prismfem.refusal(f"{mesh}{CONDUCTS}<boundaries>{pair}</boundaries>", command="check")

    assert "several rotations" in refusal(plane(prismfem, PLUG))
    flipped = sector(1) + "Transfinite Curve{1, 2} = 4 Using Progression 2;"
    flipped += "Transfinite Curve{3, 4} = 4 Using Progression 0.5;\n"
    assert "no rotation joins them" in refusal(solid(prismfem, flipped))  # but a screw would
    revolved = '<mesh geometry="axisymmetric"><box x0="1" x1="2" nx="2" ny="2"/></mesh>'
    for other in "xmax", "ymin":
        assert "only a shift along the axis" in refusal(revolved, f'<periodic on="xmin" with="{other}"/>')
    assert "joined to itself" in refusal(revolved, '<periodic on="ymin" with="ymin"/>')
