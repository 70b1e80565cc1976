"""Lines, planes and axisymmetry."""
import math
import re

import numpy as np
import pytest
from pytest import approx

from support import INPUTS

CONDUCTS = '<material><diffusivity value="1"/></material>'

# Two unit squares side by side from x = left: triangles, and clockwise quadrangles, a little above z = 0.
SQUARES = '''
DefineConstant[left = 0, incomplete = 0];
For i In {0:2}
  Point(1 + i) = {left + i, 0, 0.3, 0.3}; Point(4 + i) = {left + i, 1, 0.3, 0.3};
  Line(1 + i) = {1 + i, 4 + i};
EndFor
Line(4) = {1, 2}; Line(5) = {2, 3}; Line(6) = {4, 5}; Line(7) = {5, 6};
Curve Loop(1) = {4, 2, -6, -1}; Plane Surface(1) = {1};
Curve Loop(2) = {2, 7, -3, -5}; Plane Surface(2) = {2};
Transfinite Curve{2, 3, 5, 7} = 4; Transfinite Surface{2}; Recombine Surface{2};
Mesh.SecondOrderIncomplete = incomplete;
Physical Surface("inner") = {1}; Physical Surface("outer") = {2};
Physical Curve("xmin") = {1}; Physical Curve("middle") = {2}; Physical Curve("xmax") = {3};
Physical Curve("ymin") = {4, 5}; Physical Curve("ymax") = {6, 7};
'''
# The same along x alone, with the second line drawn backwards.
RODS = '''
DefineConstant[left = 0, incomplete = 0];
For i In {0:2}
  Point(1 + i) = {left + i, 0, 0, 0.2};
EndFor
Line(1) = {1, 2}; Line(2) = {3, 2};
Physical Curve("inner") = {1}; Physical Curve("outer") = {2};
Physical Point("xmin") = {1}; Physical Point("middle") = {2}; Physical Point("xmax") = {3};
'''


def mesh(prismfem, geometry, order=1, left=0, incomplete=0):
    prismfem.write("two.geo", RODS if geometry == "line" else SQUARES)
    return (f'<parameter name="left" value="{left}"/><parameter name="incomplete" value="{incomplete}"/>'
            f'<mesh geometry="{geometry}"><file path="two.geo" pass="left, incomplete"/></mesh>'
            f'<method order="{order}"/>')


@pytest.mark.parametrize("geometry, order, incomplete, options, ranks", [
    ("line", 2, 0, "", 2), ("plane", 1, 0, "--assembly device", 1), ("plane", 2, 1, "--memory buffers", 1),
    ("axisymmetric", 2, 0, "", 3), ("axisymmetric", 1, 0, "--precision single", 1)])
@pytest.mark.slow
def test_a_polynomial_of_the_order_is_exact_under_supg(prismfem, geometry, order, incomplete, options, ranks):
    """u = a x^2 + b y, which has no slope across the axis. An outlet is given its flux through the normal."""
    a, b = order - 1, int(geometry != "line")
    along = "x" if geometry == "line" else "y"
    source = f"3*{'2*x' if geometry == 'line' else 1} - 0.01*{a}*{4 if geometry == 'axisymmetric' else 2}"
    exact = f"{a}*x^2" + " + y" * b
    summary = prismfem.solve(
        mesh(prismfem, geometry, order, incomplete=incomplete)
        + f'''<material><diffusivity value="0.01"/><velocity {along}="3"/>
              <source value="{source}"/></material>
              <boundaries><fixed on="{along}min" value="{exact}"/>
                <flux on="*" value="0.01*({a}*2*x*normal_x + {b}*normal_y)"/></boundaries>
              <solver tolerance="1e-12"/>
              <results><error name="error" exact="{exact}" norm="max"/><integral name="size" value="1"/>
                <integral name="skin" on="*" value="1"/></results>''', *options.split(), ranks=ranks)
    size, skin = {"line": (2, 2), "plane": (2, 6), "axisymmetric": (4 * math.pi, 12 * math.pi)}[geometry]
    assert summary["results"] == approx({"error": 0, "size": size, "skin": skin},
                                        abs=1e-5 if "single" in options else 1e-9)
    assert summary["mesh"]["volume"] == approx(size) and summary["warnings"] == []


@pytest.mark.parametrize("geometry, order, ranks", [("line", 1, 2), ("plane", 2, 1), ("axisymmetric", 2, 2)])
def test_resistances_in_series_with_a_contact(prismfem, geometry, order, ranks):
    """From x = 1 to 3: a total of 5 enters, crosses a contact at x = 2, and leaves through a film."""
    def area(x):
        return 2 * math.pi * x if geometry == "axisymmetric" else 1

    wall = math.log(3) / (2 * math.pi) if geometry == "axisymmetric" else 2
    summary = prismfem.solve(
        mesh(prismfem, geometry, order, left=1) + CONDUCTS
        + '''<boundaries><flux on="xmin" total="5"/><contact between="inner, outer" conductance="4"/>
               <transfer on="xmax" coefficient="2" ambient="1"/></boundaries>
             <results><average name="hot" on="xmin"/><flow name="across" on="middle"/>
               <flow name="out" on="*" where="x > 2.99"/></results>''', ranks=ranks)
    hot = 1 + 5 * (wall + 1 / (4 * area(2)) + 1 / (2 * area(3)))
    assert summary["results"] == approx({"hot": hot, "across": 5, "out": 5}, rel=1e-5)


@pytest.mark.parametrize("geometry, ranks", [("line", 1), ("plane", 2), ("axisymmetric", 1)])
def test_a_well_drives_a_flow_that_carries_its_water_out(prismfem, geometry, ranks):
    screen = "" if geometry == "line" else 'y1="1"'
    summary = prismfem.solve(
        mesh(prismfem, geometry) + f'''
        <equation name="h">{CONDUCTS}<point-source name="well" {screen} rate="3"/>
          <boundaries><fixed on="xmax" value="0"/></boundaries></equation>
        <equation name="c"><material><velocity from="h"/><diffusivity value="0.1"/></material>
          <well name="well" value="2"/></equation>
        <results><flow name="water" of="h" on="middle" toward="1, 0, 0"/>
          <flow name="salt" of="c" on="middle" from="inner"/><flow name="out" of="c" on="*"/>
          <error name="error" of="c" exact="2" norm="max"/></results>''', ranks=ranks)
    assert summary["results"] == approx({"water": 3, "salt": 6, "out": 6, "error": 0}, abs=1e-6)


@pytest.mark.slow
def test_graetz_about_its_axis(prismfem):
    """The values of inputs/graetz.xml, from Graetz's series."""
    prismfem.write("pipe.geo", '''
        Point(1) = {0, 0, 0}; Point(2) = {0.5, 0, 0}; Line(1) = {1, 2}; Transfinite Curve{1} = 13;
        a[] = Extrude {0, 10, 0} {Curve{1}; Layers{{4, 4, 4}, {0.02, 0.2, 1}}; Recombine;};
        b[] = Extrude {0, 90, 0} {Curve{a[0]}; Layers{30};};
        c[] = Extrude {0, 100, 0} {Curve{b[0]}; Layers{20};};
        Physical Curve("inlet") = {1}; Physical Curve("y10") = {a[0]}; Physical Curve("y100") = {b[0]};
        Physical Curve("outlet") = {c[0]};''')
    results = prismfem.solve('''
        <parameter name="w" value="2*(1 - 4*x^2)"/>
        <mesh geometry="axisymmetric"><file path="pipe.geo"/></mesh>
        <method order="2"/><material><diffusivity value="1e-3"/><velocity y="w"/></material>
        <boundaries><inflow on="inlet" value="1"/><fixed where="normal_x > 0.5" value="0"/></boundaries>
        <results><average name="near" on="y10" weight="w"/><average name="far" on="y100" weight="w"/>
          <average name="end" on="outlet" weight="w"/><derived name="nusselt" value="2.5*log(far/end)"/>
        </results>''')["results"]
    assert [results["near"], results["far"]] == approx([0.75111, 0.18971], abs=5e-4)
    assert results["nusselt"] == approx(3.6568, abs=0.002)


def test_every_face_leaves_the_axis_out_and_rounding_counts_as_on_it(prismfem):
    """u = 1 - r^2/4 in a cylinder of radius 2 whose ends have that too."""
    summary = prismfem.solve(
        mesh(prismfem, "axisymmetric", 2, left=-1e-12)
        + '''<material><diffusivity value="1"/><source total="4*pi"/></material>
             <boundaries><fixed on="*" value="if(x > 0 or y == 0 or y == 1, 1 - x^2/4, 7)"/></boundaries>
             <results><probe name="centre" y="0.5"/></results>''')
    assert summary["results"]["centre"] == approx(1, abs=1e-8) and summary["warnings"] == []


@pytest.mark.parametrize("condition, warning", [('<fixed on="xmin" value="1"/>', "holds u on the axis"),
                                                ('<flux on="xmin" value="1"/>', "so nothing passes")])
def test_a_condition_on_the_axis_is_warned_of(prismfem, condition, warning):
    summary = prismfem.solve(mesh(prismfem, "axisymmetric") + CONDUCTS
                             + f'<boundaries>{condition}<fixed on="xmax" value="0"/></boundaries>')
    assert len(summary["warnings"]) == 1 and warning in summary["warnings"][0]
    assert summary["balance"]["relative"] < 1e-8


@pytest.mark.parametrize("geometry, order, types", [("line", 2, {21}), ("plane", 1, {5, 9}),
                                                    ("axisymmetric", 2, {22, 28})])
def test_files_hold_the_cells_and_read_back(prismfem, geometry, order, types):
    vtk = pytest.importorskip("vtk")
    head = mesh(prismfem, geometry, order) + CONDUCTS
    prismfem.run("solve", prismfem.problem(
        head + '<boundaries><fixed region="inner, outer" value="1 + x"/></boundaries><output><vtu/><msh/>'
        + '<line x1="2" points="3"/><report/>' + "<slice/>" * (geometry != "line") + "</output>"))
    reader = vtk.vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(prismfem.folder / "case.out/solution.vtu"))
    integral = vtk.vtkIntegrateAttributes()
    integral.SetInputConnection(reader.GetOutputPort())
    integral.Update()
    grid = reader.GetOutput()
    assert {grid.GetCellType(cell) for cell in range(grid.GetNumberOfCells())} == types
    assert integral.GetOutput().GetPointData().GetArray("u").GetValue(0) == approx(4)
    line = np.genfromtxt(prismfem.folder / "case.out/line.csv", delimiter=",", names=True)
    assert line["u"] == approx([1, 2, 3])
    pictures = re.findall("data:image/png", (prismfem.folder / "case.out/report.html").read_text())
    assert len(pictures) == (0 if geometry == "line" else 3)  # the plane, its colour bar, and the mesh

    read = prismfem.solve(f'''<field name="f" path="case.out/solution.msh"/>{CONDUCTS}
        <mesh geometry="{geometry}"><box x1="2" nx="3"/></mesh>
        <boundaries><fixed on="*" value="f"/></boundaries>
        <results><probe name="f" x="0.7" value="f"/></results>''')
    assert read["results"]["f"] == approx(1.7)


def test_explain_shows_the_matrix_of_a_rod(prismfem):
    problem = prismfem.problem('<mesh geometry="line"><box nx="4"/></mesh>'
                               '<material><diffusivity value="3"/><source value="8"/></material>')
    trace = prismfem.json("explain", problem)
    assert np.array(trace["stiffness"]["device"]["matrix"]) == approx(np.array([[12, -12], [-12, 12]]))
    assert trace["stiffness"]["device"]["load"] == approx([1, 1]) and trace["agrees"]
    assert np.array(trace["points"][0]["jacobian"]) == approx(np.array([[0.125]]))
    assert "dN/dy" not in prismfem.run("explain", problem).stdout


@pytest.mark.slow
def test_theis_on_two_ranks_with_steps_that_adapt(prismfem):
    text = (INPUTS / "theis.xml").read_text().replace('step="0.01"', 'tolerance="1e-6"')
    results = prismfem.solve(prismfem.write("theis.xml", text), ranks=2)["results"]
    assert results["at_1"] == approx(1.04428, abs=2e-4)


PLANE = '<mesh geometry="plane"><box/></mesh>'


@pytest.mark.parametrize("body, message", [
    ('<mesh><file path="squares.geo"/></mesh>', '<mesh geometry="plane">'),
    ('<mesh><file path="rods.geo"/></mesh>', '<mesh geometry="line">'),
    ('<mesh geometry="plane"><file path="rods.geo"/></mesh>', '<mesh geometry="line">'),
    ('<mesh geometry="line"><file path="squares.geo"/></mesh>', "it is a 2D mesh"),
    ('<mesh geometry="plane"><file path="upright.geo"/></mesh>', "z runs from 0 to 1; draw it in x and y"),
    ('<mesh geometry="axisymmetric"><box x0="-0.5" y0="2" y1="3"/></mesh>',
     "x=-0.5, y=2 has a negative radius"),
    ('<mesh geometry="plane"><extrude path="squares.geo"><layer top="1"/></extrude></mesh>', "is 3D"),
    ('<mesh geometry="plane"><box nz="2"/></mesh>', "nz"),
    (PLANE + '<point-source z="0.5" rate="1"/>', "has no z"),
    (PLANE + '<material><velocity z="1"/></material>', "a velocity along it carries nothing"),
    (PLANE + '<material><term test="z" value="1"/></material>', "this <term> does nothing"),
    (PLANE + '<material><dispersivity longitudinal="1" vertical="0.1"/></material>', "one direction across"),
    (PLANE + '<output><slice x="0.5"/></output>', "use a <line>")])
def test_what_does_not_fit_the_geometry_is_refused(prismfem, body, message):
    prismfem.write("squares.geo", SQUARES)
    prismfem.write("rods.geo", RODS)
    prismfem.write("upright.geo", 'Point(1) = {0, 0, 0}; a[] = Extrude {1, 0, 0} {Point{1};};'
                                  'Extrude {0, 0, 1} {Curve{a[1]};}')
    assert message in prismfem.refusal(CONDUCTS + body, command="check")


def test_a_formula_of_an_absent_axis_is_warned_of(prismfem):
    problem = prismfem.problem(PLANE + CONDUCTS + '<boundaries><fixed on="xmin" value="1 - z"/></boundaries>')
    assert "uses z, which is 0 everywhere" in prismfem.json("check", problem)["warnings"][0]
