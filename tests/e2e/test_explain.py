"""prismfem explain"""
import math
import shutil
import subprocess

import numpy as np
import pytest

from support import DATA, INPUTS

TUTORIAL = INPUTS / "tutorial"
CONDUCTOR = """<material><diffusivity value="1"/><source value="1"/></material>
    <boundaries><fixed on="*" value="0"/></boundaries>"""


def explain(prismfem, source, *options, **settings):
    return prismfem.json("explain", prismfem.problem(source), *options, **settings)


def test_a_right_prism_is_a_triangle_times_a_segment(prismfem):
    story = explain(prismfem, TUTORIAL / "3-element.xml", "--element", "1", "--set", "height=3", ranks=2)
    triangle = np.array([[2, -1, -1], [-1, 1, 0], [-1, 0, 1]]) / 2, (np.ones((3, 3)) + np.eye(3)) / 24
    segment = np.array([[1, -1], [-1, 1]]) / 3, np.array([[2, 1], [1, 2]]) * 3 / 6
    exact = np.kron(segment[1], triangle[0]) + np.kron(segment[0], triangle[1])
    for source in "device", "reference":
        assert np.allclose(story["stiffness"][source]["matrix"], exact, rtol=0, atol=1e-14)
        assert story["stiffness"][source]["load"] == pytest.approx([1.5 / 6] * 6)
    assert story["version"] == 1 and story["element"] == 1 and story["agrees"]
    assert np.allclose(story["points"][0]["jacobian"], np.diag([1, 1, 1.5]))
    assert [node["row"] is None for node in story["nodes"]] == [True] * 3 + [False] * 3


def test_the_supg_parameter(prismfem):
    story = explain(prismfem, TUTORIAL / "6-supg.xml")
    for point in story["points"]:
        assert point["peclet"] == pytest.approx(5) and abs(point["position"][0] - 0.5) < 0.1
        assert point["tau"] == pytest.approx(0.1 / 2 * (1 / math.tanh(5) - 1 / 5))


def test_the_stages_add_up_to_the_matrix_on_every_type_of_cell(prismfem):
    source = f'<mesh><file path="{DATA / "every_cell.geo"}"/></mesh>' + CONDUCTOR
    counts = prismfem.json("check", prismfem.problem(source))["mesh"]["types"]
    last = int(prismfem.refusal(source, "--element", "999999", command="explain").split()[-1])
    first, seen = last - sum(counts.values()) + 1, set()
    while first <= last:  # Gmsh numbers these cells type by type
        story = explain(prismfem, source, "--element", first)
        first += counts[story["type"]]
        seen.add(story["type"])
        positions = np.array([node["position"] for node in story["nodes"]])
        matrix = 0
        for point in story["points"]:
            assert np.allclose(point["jacobian"], positions.T @ point["reference_gradients"])
            assert np.allclose(np.dot(point["gradients"], point["jacobian"]), point["reference_gradients"])
            parts = np.column_stack([point["shapes"], point["gradients"]])
            matrix += point["volume"] * parts @ point["matrix_terms"] @ parts.T
        assert np.allclose(story["stiffness"]["device"]["matrix"], matrix, rtol=0, atol=1e-12)
    assert seen == set(counts)


def test_a_transient_element_has_a_mass_matrix(prismfem):
    source = '<mesh><box nx="1" ny="1" nz="1"/></mesh><time end="1" step="1"/>' + CONDUCTOR
    assert np.sum(explain(prismfem, source)["mass"]["device"]["matrix"]) == pytest.approx(0.5)
    assert "The mass matrix" in prismfem.run("explain", "case.xml").stdout


@pytest.mark.skipif(not shutil.which("clang"), reason="no clang")
@pytest.mark.parametrize("order", [1, 2])
def test_the_kernel_is_valid_where_pointers_are_generic(prismfem, order):
    """As they are for NVIDIA's compiler."""
    source = prismfem.problem(f"""<mesh><box/></mesh><method order="{order}"/>
      <material><diffusivity value="1"/><velocity x="1"/><reaction value="1"/></material>""")
    subprocess.run("clang -x cl -cl-std=CL2.0 -Xclang -finclude-default-header -fsyntax-only -".split(),
                   input=prismfem.run("explain", source, "--kernel").stdout, text=True, check=True)


def test_the_kernel_alone_and_a_wrong_number(prismfem):
    source = TUTORIAL / "3-element.xml"
    text = prismfem.run("explain", source, "--kernel").stdout
    assert "__kernel void integrate" in text and explain(prismfem, source, "--kernel")["kernel"] == text
    assert "from 1 to 2" in prismfem.refusal(source, "--element", "0", command="explain")
