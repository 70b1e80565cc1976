"""What a .geo asks of Gmsh beyond geometry, and the names that it gives."""
import pytest
from pytest import approx

CUBE = """SetFactory("OpenCASCADE"); Box(1) = {0, 0, 0, 1, 1, 1}; Mesh.MeshSizeMin = 0.5;
    Physical Volume("body") = {1}; Physical Surface("hot", 11) = {5}; Physical Surface("cold", 12) = {6};"""
PLAN = """SetFactory("OpenCASCADE"); Rectangle(1) = {0, 0, 0, 1, 1}; Mesh.MeshSizeMax = 0.3;
    Physical Surface("body") = {1};"""
FILE = '<file path="part.geo" {}/>'
EXTRUDE = '<extrude path="part.geo" {}><layer top="1"/></extrude>'


def heated(mesh, hot="hot", cold="cold"):
    """A unit flux through a unit conductor, so that the top value is the height."""
    return f"""<mesh>{mesh}</mesh><material><diffusivity value="1"/></material>
        <boundaries><flux on="{hot}" value="1"/><fixed on="{cold}" value="0"/></boundaries>
        <results><maximum name="top"/><integral name="volume" value="1"/></results>"""


@pytest.mark.parametrize("ending, scale, side, warning", [
    ("Mesh.PartitionCreateGhostCells = 1; Mesh 3; PartitionMesh 3; Mesh.ElementOrder = 2;", "", 1, None),
    ("Mesh 2; PartitionMesh 2;", "", 1, None),
    ("Mesh.ScalingFactor = 0.01;", "", 0.01, None),
    ("Mesh.ScalingFactor = 0.01;", 'scale="0.01"', 0.01, None),
    ("Mesh.ScalingFactor = 0.01;", 'scale="1"', 1, None),
    ("Mesh.OptimizeNetgen = 1;", "", 1, "Netgen"), ("Mesh.Algorithm3D = 4;", "", 1, "Netgen"),
    ('Mesh 3; OptimizeMesh "Netgen"; RefineMesh;', "", 1, "Netgen")])
def test_a_scripts_own_options(prismfem, ending, scale, side, warning):
    prismfem.write("part.geo", CUBE + ending)
    summary = prismfem.solve(heated(FILE.format(scale)))
    assert summary["results"] == approx({"top": side, "volume": side**3}, rel=1e-6, abs=0)
    assert all(warning and warning in text for text in summary["warnings"])  # none if Gmsh has Netgen


def test_a_plan_is_scaled_and_partitioned_but_not_its_heights(prismfem):
    prismfem.write("part.geo", PLAN + "Mesh.ScalingFactor = 3; Mesh 2; PartitionMesh 4;")
    assert prismfem.solve(heated(EXTRUDE.format(""), "zmin", "zmax"))["results"] == approx({"top": 1,
                                                                                            "volume": 9})


def test_an_optimizer_excuses_no_other_error(prismfem):
    prismfem.write("part.geo", CUBE + 'Line(99) = {77, 78}; Mesh 3; OptimizeMesh "Netgen";')
    assert "77" in prismfem.refusal(heated(FILE.format("")))


def test_names_with_commas(prismfem):
    prismfem.write("part.geo",
                   CUBE + 'Physical Surface("cold, far,wall") = {6}; Physical Surface("hot, too") = {5};')
    for hot, cold in ("hot, too", "cold, far,wall"), ("hot,too, 11", "12, cold, far, wall"):
        summary = prismfem.solve(heated(FILE.format(""), hot, cold))
        assert summary["results"]["top"] == approx(1) and not summary["warnings"]
    assert 'no boundary "far"' in prismfem.refusal(heated(FILE.format(""), cold="cold, far"))
