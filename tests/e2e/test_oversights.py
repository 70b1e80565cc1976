"""Input that is valid but seldom meant draws the same warning from `check` and `solve`."""
import pytest

SOLID = '<material><diffusivity value="1"/><source value="1"/></material>'
COOLED = '<boundaries><transfer on="*" coefficient="1" ambient="0"/></boundaries>'
BOX = '<mesh><box x0="500" x1="510" nx="4" ny="2" nz="2"/></mesh>'
FILE = '<mesh><file path="solid.geo"/></mesh>'
TABLES = '<table name="curve" path="curve.csv"/><table name="grid" path="grid.csv"/>'
OCC = 'SetFactory("OpenCASCADE"); Mesh.MeshSizeMax = 0.5; Box(1) = {0, 0, 0, 1, 1, 1};'


def warnings_of(prismfem, source, script="", ranks=1):
    prismfem.write("solid.geo", script + "\n")
    prismfem.write("curve.csv", "0,1\n10,2\n")
    prismfem.write("grid.csv", "x,y,z\n400,20,1\n600,20,2\n400,30,3\n600,30,4\n")
    checked = prismfem.json("check", prismfem.problem(source))["warnings"]
    assert set(checked) <= set(prismfem.solve(source, ranks=ranks)["warnings"])
    return checked


@pytest.mark.parametrize("source, script, warning", [
    (FILE + SOLID + COOLED, OCC + "Box(2) = {0.3, 0.3, 0.3, 0.4, 0.4, 0.4};", "overlap at"),
    (FILE + SOLID + COOLED, OCC + "Box(2) = {0.6, 0, 0, 1, 1, 1};", "overlap at"),
    (FILE + SOLID + COOLED, OCC + "Box(2) = {1, 0.1, 0.1, 1, 0.7, 0.7};", "touch at"),
    (FILE + SOLID + COOLED, "Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {0.51, 0.51, 0};"
     "Point(4) = {0, 1, 0}; For k In {1:4}\nLine(k) = {k, k % 4 + 1};\nEndFor\nCurve Loop(1) = {1:4};"
     "Plane Surface(1) = {1}; Transfinite Curve{:} = 2; Transfinite Surface{1}; Recombine Surface{1};"
     "Extrude{0, 0, 1}{Surface{1}; Layers{1}; Recombine;}", "badly distorted"),
    (FILE + SOLID + COOLED + '<material region="a, b"><reaction value="1"/></material>',
     OCC + 'Physical Volume("a") = {1}; Physical Volume("b") = {1}; Physical Volume("a, b") = {1};',
     "read as a list of names"),
    ('<mesh><box nx="4" ny="4"/></mesh><boundaries><fixed on="*" value="0"/></boundaries>' + SOLID, "",
     "no unknowns"),
    (BOX + TABLES + COOLED + '<material><diffusivity value="curve(x)"/></material>', "",
     'outside the table "curve"'),
    (BOX + TABLES + COOLED + SOLID + '<results><integral name="r" value="grid(x, y)"/></results>', "",
     "second argument runs from 0 to 1 here, but from 20 to 30"),
    (BOX + TABLES + COOLED + '<material><diffusivity value="curve(t)"/></material>'
     '<time start="1e9" end="1e9 + 1" step="1"/>', "", 'the run lies wholly outside the table "curve"'),
    (BOX + COOLED + SOLID + '<method stabilization="none"/><material><velocity x="9"/></material>', "",
     "Peclet numbers reach"),
    (BOX + COOLED + SOLID + '<material><velocity y="y"/></material>', "", "not divergence-free")])
def test_check_and_solve_both_warn(prismfem, source, script, warning):
    assert [warning in line for line in warnings_of(prismfem, source, script, ranks=2)] == [True]


@pytest.mark.parametrize("source, script", [
    (FILE + SOLID + COOLED, OCC + "Box(2) = {2, 0, 0, 1, 1, 1};"),
    (BOX + TABLES + COOLED + '<material><diffusivity value="curve(x - 505)*grid(x, 25*y)"/></material>', "")])
def test_parts_that_lie_apart_and_tables_that_reach_the_mesh_are_fine(prismfem, source, script):
    assert warnings_of(prismfem, source, script) == []


@pytest.mark.parametrize("k, held, precision", [
    ("0.04", '<transfer on="{}" coefficient="1e15" ambient="{}"/>', "double"),
    ("if(x &lt; 0.5, 1, 1e-13)", '<fixed on="{}" value="{}"/>', "double"),
    ("1", '<transfer on="{}" coefficient="1e6" ambient="{}"/>', "single")])
def test_flows_that_are_lost_in_rounding_draw_a_warning(prismfem, k, held, precision):
    summary = prismfem.solve(f'''<mesh><box nx="40"/></mesh><material><diffusivity value="{k}"/></material>
      <boundaries>{held.format("xmin", 293.15)}{held.format("xmax", 294.15)}</boundaries>''',
                             "--precision", precision)
    assert any("out of balance" in line for line in summary["warnings"])
    assert summary["balance"]["relative"] > 0.01
