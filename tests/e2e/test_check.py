"""prismfem check"""
import math

import pytest

from support import DATA

BOX = '<mesh><box nx="2" ny="2" nz="2"/></mesh>'
SOLID = '<material><diffusivity value="1"/></material>'
COLD = '<boundaries><fixed on="*" value="0"/></boundaries>'
CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]


def check(prismfem, source, **settings):
    return prismfem.json("check", prismfem.problem(source), **settings)


def hexahedra(prismfem, *cells):
    """A mesh in which no two cells share a node, with a stray node. Elements are numbered from 101."""
    points = [point for cell in cells for point in cell] + [(9, 9, 9)]
    n, m = len(points), len(cells)
    rows = [["$MeshFormat"], [4.1, 0, 8], ["$EndMeshFormat"],
            ["$Nodes"], [1, n, 1, n], [3, 1, 0, n], *([i + 1] for i in range(n)), *points, ["$EndNodes"],
            ["$Elements"], [1, m, 101, 100 + m], [3, 1, 5, m],
            *([101 + c, *range(8 * c + 1, 8 * c + 9)] for c in range(m)), ["$EndElements"]]
    prismfem.write("cells.msh", "".join(" ".join(map(str, row)) + "\n" for row in rows))
    return '<mesh><file path="cells.msh"/></mesh>'


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_box_with_a_flow_needs_no_device(prismfem, ranks):
    found = check(prismfem, """<mesh><box x1="2" z1="0.1" nx="4" ny="2" nz="2"/></mesh>
        <material><diffusivity value="0.5"/><capacity value="2"/><velocity x="3"/></material>
        <material where="x > 1.5"><diffusivity value="5"/></material><method stabilization="none"/>
        <boundaries><fixed on="xmin" value="0"/><flux on="zmax" where="y > 0.5" value="1"/></boundaries>""",
                  ranks=ranks, env={"OCL_ICD_VENDORS": str(prismfem.folder)})
    assert found["version"] == 1 and found["mesh"]["nodes"] == 45 and found["mesh"]["elements"] == 32
    assert found["mesh"]["volume"] == pytest.approx(0.2) and found["equations"]["unknowns"] == 36
    assert [given["count"] for given in found["regions"][0]["given"]] == [32, 8]
    faces = {group["name"]: group for group in found["boundaries"]}
    assert faces["xmin"]["area"] == pytest.approx(0.1) and faces["zmax"]["area"] == pytest.approx(2)
    assert faces["zmax"]["given"] == [{"kind": "flux", "line": 4, "count": 8}] and not faces["xmax"]["given"]
    assert found["quality"]["aspect_ratio"]["worst"]["value"] == pytest.approx(math.sqrt(0.5) / 0.05)
    assert found["peclet"]["worst"]["value"] == pytest.approx(2 * 3 * 0.5 / (2 * 0.5))
    assert found["peclet"]["share_above_one"] == 0.75 and "oscillate" in found["warnings"][0]
    assert found["divergence"]["throughput"] == pytest.approx(0.6) and found["divergence"]["relative"] < 1e-12


def test_a_flow_that_gains_fluid(prismfem):
    """v = (1 + x, 0, 0): 1 enters, 2 leaves, and div v = 1."""
    found = check(prismfem, '<mesh><box nx="3" ny="3" nz="3"/></mesh>'
                            '<material><diffusivity value="1"/><velocity x="1 + x"/></material>' + COLD,
                  ranks=2)
    assert found["divergence"]["stray"] == pytest.approx(1)
    assert found["divergence"]["throughput"] == pytest.approx(1.5)
    assert "not divergence-free" in found["warnings"][0]


def test_distortion_and_parts(prismfem):
    """The second cell lies against the first, and narrows in y from 1 to 0.01. The third is inside out."""
    tapered = [(1 + x, y * (0.01 if x else 1), z) for x, y, z in CORNERS]
    mesh = hexahedra(prismfem, CORNERS, tapered, [(5 - x, y, z) for x, y, z in CORNERS])
    found = check(prismfem, mesh + SOLID + COLD)
    assert (found["mesh"]["reoriented"], found["mesh"]["dropped_nodes"]) == (1, 1)
    worst = found["quality"]["jacobian_ratio"]["worst"]
    assert worst["element"] == 102 and worst["value"] == pytest.approx(0.01) and worst["at"][0] == 1.5
    assert [part["touches"] for part in found["parts"]] == [2, 1, None]
    assert [(group["name"], group["count"]) for group in found["boundaries"]] == [(None, 18)]
    done = prismfem.run("check", "case.xml")
    assert "unglued" in done.stdout and "touch at (1, 0.5, 0.5)" in done.stderr and "distorted" in done.stderr

    loose = mesh + SOLID + '<boundaries><fixed where="x &lt; 3" value="0"/></boundaries>'
    assert "nothing sets the level of u in the part" in prismfem.refusal(loose, command="check")


def test_every_type_of_cell(prismfem):
    found = check(prismfem, f'<mesh><file path="{DATA / "every_cell.geo"}"/></mesh>' + SOLID + COLD)
    assert len(found["mesh"]["types"]) == 4 and len(found["parts"]) == 1
    aspect, jacobian = found["quality"]["aspect_ratio"], found["quality"]["jacobian_ratio"]
    assert 1 <= aspect["mean"] <= aspect["worst"]["value"]
    assert jacobian["worst"]["value"] == pytest.approx(1)  # every cell is an affine image


@pytest.mark.parametrize("rest, message", [
    (SOLID + '<boundaries><fixed on="xmni" value="0"/></boundaries>', "xmni"),
    (SOLID + COLD + '<results><probe name="p" x="2" y="0" z="0"/></results>', "outside"),
    (SOLID + COLD + '<output><slice path="a.png" z="3"/></output>', "slice"),
    ('<material><diffusivity value="x - 0.5"/></material>' + COLD, "negative"),
    ('<material><diffusivity value="1"/><reaction value="0"/></material>', "nothing sets the level"),
])
def test_a_refusal_still_shows_the_groups(prismfem, rest, message):
    done = prismfem.run("check", prismfem.problem(BOX + rest), status=2)
    assert message in done.stderr and "zmax" in done.stdout and "Ready" not in done.stdout


@pytest.mark.parametrize("anchor", [
    '<material><reaction value="x"/></material>', '<time end="1" step="1"/>',
    '<boundaries><transfer on="xmin" coefficient="1" ambient="0"/></boundaries>',
    '<well x="0.5" y="0.5" z="0.5" rate="1" value="1"/>',
])
def test_other_things_set_the_level(prismfem, anchor):
    assert "error" not in check(prismfem, BOX + SOLID + anchor)
