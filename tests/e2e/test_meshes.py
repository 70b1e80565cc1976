"""Solving on the meshes that people have: other projects' files, odd ones, and one mesh in many guises."""
import csv

import numpy
import pytest
from pytest import approx

from lattice import Lattice
from support import DATA, ROOT

PUBLIC = ROOT.parent / "shared" / "meshes" / "public"
MADE = DATA / "meshes"
CONDUCTOR = '<material><diffusivity value="1"/></material>'


def public_meshes():
    if not PUBLIC.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="other projects' meshes are not here"))]
    with open(PUBLIC / "index.tsv", encoding="utf-8") as index:
        return [pytest.param(row, id=row["file"]) for row in csv.DictReader(index, delimiter="\t")]


def check_patch(prismfem, mesh, volume, solve=None):
    """A linear u, left free on half the surface, since many small meshes have hardly a node inside."""
    summary = (solve or prismfem.solve)(f"""<mesh>{mesh}</mesh><solver tolerance="1e-13"/>
      <parameter name="exact" value="1 + x + 2*y - 3*z"/>
      <material><diffusivity xx="2" yy="1" zz="3" xy="0.5" xz="0.25" yz="-0.5"/></material>
      <boundaries><flux on="*" value="2.25*normal_x + 4*normal_y - 9.75*normal_z"/>
        <fixed where="normal_x + normal_y/2 + normal_z/4 > 0.1" value="exact"/></boundaries>
      <results><error name="error" exact="exact" norm="max"/></results>""")
    assert summary["mesh"]["volume"] == approx(volume, rel=1e-8)
    assert summary["solver"]["unknowns"] > 0
    assert summary["results"]["error"] < 1e-10 * (summary["solution"]["max"] - summary["solution"]["min"])


@pytest.mark.parametrize("row", public_meshes())
def test_public_meshes_have_their_volume_and_pass_the_patch_test(prismfem, row):
    path, size = PUBLIC / row["file"], float(row["volume_or_area"])
    if row["gmsh_4_8_4"] != "opens":
        assert "4-byte size_t" in prismfem.refusal(f'<mesh><file path="{path}"/></mesh>{CONDUCTOR}')
    elif row["elements"].startswith("quad"):
        assert "<extrude" in prismfem.refusal(f'<mesh><file path="{path}"/></mesh>{CONDUCTOR}')
        check_patch(prismfem, f'<extrude path="{path}"><layer top="0.5" cells="3"/></extrude>', size / 2)
    else:
        check_patch(prismfem, f'<file path="{path}"/>', size)


@pytest.mark.parametrize("name", ["part41", "negtag22", "norecombine22", "down22"])
def test_odd_files_of_the_unit_cube_pass_the_patch_test(prismfem, name):
    check_patch(prismfem, f'<file path="{MADE / name}.msh"/>', 1)


def test_a_revolved_mesh_passes_the_patch_test(prismfem):
    check_patch(prismfem, f'<file path="{MADE}/axis22.msh"/>', 0.76536686473, prismfem.solve_on_all_ranks)


def test_distorted_cells_of_all_types_pass_the_patch_test(prismfem):
    prismfem.write("lattice.msh", Lattice("all four", 4, warp=0.6).msh())
    check_patch(prismfem, '<file path="lattice.msh"/>', 1)


def test_inverted_prisms_are_turned_round_and_counted(prismfem):
    lattice = Lattice("prisms", 2)
    for cell in lattice.cells[::2]:
        cell[1], cell[2], cell[4], cell[5] = cell[2], cell[1], cell[5], cell[4]
    prismfem.write("lattice.msh", lattice.msh())
    check_patch(prismfem, '<file path="lattice.msh"/>', 1)
    assert prismfem.json("check", "case.xml")["mesh"]["reoriented"] == 8


def test_a_tangled_prism_is_refused_by_number(prismfem):
    lattice = Lattice("prisms", 2)
    cell = lattice.cells[6]
    cell[1], cell[2] = cell[2], cell[1]
    prismfem.write("lattice.msh", lattice.msh())
    assert "element 7 " in prismfem.refusal(f'<mesh><file path="lattice.msh"/></mesh>{CONDUCTOR}')


@pytest.mark.parametrize("name", ["twice22", "twice41"])
def test_cells_and_faces_in_two_groups_count_once(prismfem, name):
    summary = prismfem.solve(f"""<mesh><file path="{MADE / name}.msh"/></mesh>{CONDUCTOR}
      <boundaries><flux on="bot" value="1"/><fixed where="z > 0.999" value="0"/></boundaries>
      <results><average name="bottom" on="bot, walls" where="0.5 > z"/>
        <integral name="volume" region="a, all" value="1"/></results>""")
    assert summary["results"] == approx({"bottom": 1, "volume": 1})


@pytest.mark.parametrize("name, cure", [("novol22", "Physical Volume"), ("saveall22", "empty")])
def test_lost_groups_are_explained(prismfem, name, cure):
    assert cure in prismfem.refusal(f"""<mesh><file path="{MADE / name}.msh"/></mesh>{CONDUCTOR}
      <boundaries><fixed on="bot" value="0"/></boundaries>""")


def test_a_mesh_in_millimetres(prismfem):
    lattice = Lattice("prisms", 3)
    lattice.points *= 10
    prismfem.write("lattice.msh", lattice.msh())
    summary = prismfem.solve("""<mesh><file path="lattice.msh" scale="0.001"/></mesh>
      <material><diffusivity value="237"/><source total="400"/></material>
      <boundaries><fixed where="1e-6 > z" value="0"/></boundaries>
      <results><probe name="top" x="0.005" y="0.005" z="0.01"/></results>""")
    assert summary["results"]["top"] == approx(400 / (2 * 237 * 0.01), rel=1e-9)


def solve_in_frame(prismfem, lattice, rotation=numpy.eye(3), origin=(0, 0, 0), size=1):
    """One problem, stated in the lattice's own axes a, b, c, and solved where the frame puts those."""
    def placed(points):
        return origin + size * numpy.array(points) @ rotation.T

    def attributes(names, values):
        return " ".join(f'{name}="{value}"' for name, value in zip(names.split(), values))

    lattice.points = placed(lattice.points)
    prismfem.write("lattice.msh", lattice.msh())
    axes = "".join(f'<parameter name="{name}" value="((x - {origin[0]})*{row[0]} + (y - {origin[1]})*{row[1]}'
                   f' + (z - {origin[2]})*{row[2]})/{size}"/>' for name, row in zip("abc", rotation.T))
    k = size**2 * rotation @ numpy.array([[0.3, 0.05, 0], [0.05, 0.1, 0.02], [0, 0.02, 0.2]]) @ rotation.T
    points = {"vertex": (0, 0, 1), "edge": (0.3, 1, 1), "face": (1, 0.4, 0.7), "inside": (0.3, 0.6, 0.45)}
    probes = "".join(f'<probe name="{key}" {attributes("x y z", placed(at))}/>' for key, at in points.items())
    return prismfem.solve(f"""{axes}<mesh><file path="lattice.msh"/></mesh>
      <material><diffusivity {attributes("xx yy zz xy xz yz", k.flat[[0, 4, 8, 1, 2, 5]])}/>
        <velocity {attributes("x y z", size * rotation @ [3, 1, 2])}/><source value="1 + a*b"/></material>
      <boundaries><fixed where="0.001 > a" value="c"/>
        <transfer where="b > 0.999" coefficient="{size}" ambient="2"/></boundaries>
      <results>{probes}<average name="mean"/><flow name="rate" where="a > 0.999"/>
        <derived name="scaled" value="rate/{size**3}"/></results>""")["results"]


@pytest.mark.parametrize("change", ["renumbered", "rotated", "on the map", "tiny", "huge"])
def test_the_answer_does_not_depend_on_numbering_or_frame(prismfem, change):
    random = numpy.random.default_rng(list(change.encode()))
    original, lattice = (Lattice("all four", 4, warp=0.3) for _ in range(2))
    lattice.shuffle(random)
    frame = {"renumbered": {}, "rotated": {"rotation": numpy.linalg.qr(random.normal(size=(3, 3)))[0]},
             "on the map": {"origin": (615850, 5846925, 758)}, "tiny": {"size": 1e-9}, "huge": {"size": 1e7}}
    expected, changed = solve_in_frame(prismfem, original), solve_in_frame(prismfem, lattice, **frame[change])
    del expected["rate"], changed["rate"]
    assert changed == approx(expected, rel=1e-8 if change == "on the map" else 1e-11)
