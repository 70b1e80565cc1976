"""prismfem explain"""
import math
import re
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


def page_of(prismfem, source, *options, **settings):
    """The page's text, and each of its matrices as rows of cells."""
    prismfem.run("explain", prismfem.problem(source), "--out", "shown", *options, **settings)
    page = (prismfem.folder / "shown" / "explain.html").read_text()
    assert not re.search(r"<script|https?:|\b(nan|inf)\b", page[:page.index("<details")])
    return page, [[re.findall(r"<t[hd][^>]*>(.*?)<", row) for row in table.splitlines()]
                  for table in re.findall(r"(?s)<table class='matrix'>(.*?)</table>", page)]


ROD = """<mesh geometry="line"><box nx="4"/></mesh>
    <material><diffusivity value="3"/><source value="8"/></material>
    <boundaries><fixed on="xmin" value="0"/></boundaries>"""


def test_the_page_shows_where_the_entries_of_a_rod_land(prismfem):
    page, (element, system) = page_of(prismfem, ROD, "--element", 3, ranks=2)
    assert element == [["node", "1", "2", "load"], ["1", "12", "-12", "1"], ["2", "-12", "12", "1"]]
    assert system == [["row", "2", "3", "load"], ["2", "12", "-12", "1"], ["3", "-12", "12", "1"]]
    assert "4 rows" in page and "10 entries" in page
    left, top, side = map(float, re.search(r"'/>\n<path class='axis' d='M(\d+) (\d+)h(\d+)", page).groups())
    spots = re.findall(r"<rect class='spot c1' x='(\S+)' y='(\S+)'", page)
    places = [(4 * (float(y) - top) // side + 1, 4 * (float(x) - left) // side + 1) for x, y in spots]
    assert sorted(places) == [(2, 2), (2, 3), (3, 2), (3, 3)]
    page, (_, system) = page_of(prismfem, ROD, "--element", 1, "--kernel")
    assert system[0] == ["row", "fixed", "1", "load"] and page.count("<rect class='spot") == 1


def test_only_out_writes_a_page_and_it_changes_no_number(prismfem):
    story = explain(prismfem, ROD)
    assert explain(prismfem, ROD, "--out", "shown", "--no-files") == story
    assert [path.name for path in prismfem.folder.iterdir()] == ["case.xml"]
    assert explain(prismfem, ROD, "--out", "shown") == story
    assert "cannot write" in prismfem.refusal(ROD, "--out", "case.xml/shown", command="explain", status=5)


@pytest.mark.parametrize("geometry, order, nodes, points", [
    ('geometry="plane"', 1, 3, 3), ("", 1, 6, 6), ("", 2, 18, 18)])
def test_the_page_draws_every_node_and_point(prismfem, geometry, order, nodes, points):
    cells = 'nx="1" ny="1"' + ("" if geometry else ' nz="1"')
    path = prismfem.write("<b>.xml", f"""<problem version="1"><mesh {geometry}><box {cells}/></mesh>
      <method order="{order}"/>{CONDUCTOR}</problem>""")
    page, (element, _) = page_of(prismfem, path)
    assert page.count("<circle") == 2 * nodes and page.count("class='cross") == 2 * points
    assert len(element) == nodes + 1 and "<b>" not in page
    assert ("the system has no rows" in page) == (order == 1)
