"""Layers that pinch out."""
from math import sqrt

import pytest
from pytest import approx

CONDUCTS = '<material><diffusivity value="1"/></material>'

# Two unit squares side by side: triangles, and quadrangles that are no parallelograms.
PLAN = """
For i In {0:2}
  Point(1 + i) = {i, 0, 0, 0.2}; Point(4 + i) = {i, 1, 0, 0.2}; Line(1 + i) = {1 + i, 4 + i};
EndFor
Line(4) = {1, 2}; Line(5) = {2, 3}; Line(6) = {4, 5}; Line(7) = {5, 6};
Curve Loop(1) = {4, 2, -6, -1}; Plane Surface(1) = {1};
Curve Loop(2) = {2, 7, -3, -5}; Plane Surface(2) = {2}; Recombine Surface{2};
Transfinite Curve{:} = 7;
Physical Surface("west") = {1}; Physical Surface("east") = {2};
Physical Curve("xmin") = {1}; Physical Curve("fault") = {2}; Physical Curve("xmax") = {3};
Physical Curve("ymin") = {4, 5}; Physical Curve("ymax") = {6, 7};
"""
# Between planes. The two lower layers run out across each other, and at x = 1 all three are 1 thick.
WEDGES = """<layer name="a" top="0.6 - 0.5*x + 0.2*y" cells="3" grading="1.5" pinch="true"/>
    <layer name="b" top="0.1 + 0.4*x - 0.3*y" cells="2" pinch="true"/><layer name="c" top="1" cells="2"/>"""
# Thin lenses on a rough base, whose thickness dies away through all magnitudes.
ROUGH = "0.05*sin(7*x)*cos(5*y)"
LENSES = f"""<layer name="a" top="{ROUGH} + 0.02*sin(3*x + 2*y)^21" cells="3" pinch="true"/>
    <layer name="b" top="{ROUGH} + 0.03*exp(-40*((x - 1)^2 + (y - 0.5)^2))" cells="2" pinch="true"/>
    <layer name="c" top="0.2 - 0.12*x" cells="3" pinch="true"/>"""


def mesh(prismfem, layers, bottom="0", method=""):
    prismfem.write("plan.geo", PLAN)
    return f'<mesh><extrude path="plan.geo" bottom="{bottom}">{layers}</extrude></mesh><method {method}/>'


@pytest.mark.parametrize("method, fixed, ranks", [
    ("", "xmin", 1), pytest.param("", "xmin", 3, marks=pytest.mark.slow),
    ('stabilization="bounded"', "*", 1)])
def test_a_linear_field_is_exact_among_lenses(prismfem, method, fixed, ranks):
    results = prismfem.solve(f"""{mesh(prismfem, LENSES, ROUGH, method)}{CONDUCTS}
        <boundaries><fixed on="{fixed}" value="x - 2*y + 3*z"/>
          <flux on="*" value="normal_x - 2*normal_y + 3*normal_z"/></boundaries><solver tolerance="1e-11"/>
        <results><error name="error" exact="x - 2*y + 3*z" norm="max"/>
          <flow name="across" on="fault" from="west"/><integral name="area" on="fault" value="1"/>
        </results>""", ranks=ranks)["results"]
    assert results["error"] < 1e-7
    assert results["across"] == approx(-results["area"], rel=1e-6)


@pytest.mark.slow
def test_a_quadratic_field_is_exact_at_second_order(prismfem):
    exact = "x^2 + 2*y^2 - 3*z^2 + x*z - x*y"
    results = prismfem.solve(f"""{mesh(prismfem, WEDGES, method='order="2"')}{CONDUCTS}
        <boundaries><fixed on="xmin, zmin" value="{exact}"/>
          <flux on="*" value="(2*x + z - y)*normal_x + (4*y - x)*normal_y + (x - 6*z)*normal_z"/></boundaries>
        <solver tolerance="1e-12"/>
        <results><error name="error" exact="{exact}"/><flow name="across" on="fault" from="west"/>
        </results>""", ranks=2)["results"]
    assert results == approx({"error": 0, "across": -2}, abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, 2])
def test_contacts_go_on_past_the_end_of_a_layer_in_a_periodic_mesh(prismfem, order):
    """One plane is the top of a. It has the normal (-0.2, 0, 1), so u = z jumps by its z part over 4."""
    layers = """<layer name="a" top="0.3 + 0.2*x" cells="2"/>
        <layer name="b" top="0.9 - 0.3*x + 0.1*sin(2*pi*y)" cells="2" pinch="true"/>
        <layer name="c" top="1.2"/>"""
    jump = 1 / sqrt(1.04) / 4
    results = prismfem.solve(f"""{mesh(prismfem, layers, method=f'order="{order}"')}{CONDUCTS}
        <boundaries><fixed on="zmin" value="0"/><flux on="zmax" value="1"/><periodic on="ymin" with="ymax"/>
          <contact between="a, b" conductance="4"/><contact between="a, c" conductance="4"/></boundaries>
        <solver tolerance="1e-12"/>
        <results><error name="a" exact="z" region="a"/><error name="above" exact="z + {jump}" region="b, c"/>
          <flow name="base" on="zmin"/></results>""")["results"]
    assert results == approx({"a": 0, "above": 0, "base": 2}, abs=1e-8)


@pytest.mark.slow
def test_a_front_stays_bounded_where_layers_end(prismfem):
    summary = prismfem.solve_on_all_ranks(f"""{mesh(prismfem, WEDGES, method='stabilization="bounded"')}
        <material><diffusivity value="1e-3"/><velocity x="1"/></material>
        <boundaries><fixed on="xmin" value="if(z &lt; 0.5, 1, 0)"/></boundaries><time end="1.5" step="0.25"/>
        <results><minimum name="low" over="min"/><maximum name="high" over="max"/></results>""")
    assert summary["results"] == approx({"low": 0, "high": 1}, abs=1e-7)
    assert summary["balance"]["relative"] < 1e-7


def test_a_layer_that_is_nowhere_is_mentioned(prismfem):
    layers = '<layer name="a" top="1"/><layer name="b" top="0.5" pinch="true"/>'
    said = prismfem.run("check", prismfem.problem(f"""{mesh(prismfem, layers)}{CONDUCTS}
        <boundaries><fixed on="zmin" value="0"/></boundaries>""")).stderr
    assert 'layer "b" has no cells' in said
