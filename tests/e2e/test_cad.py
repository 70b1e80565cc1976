"""CAD parts, as `prismfem check` shows them."""
import math

import pytest

from support import INPUTS, ROOT

HEATER = (INPUTS / "cartridge-heater.step").read_text()  # a rod of radius 5 in a sleeve of 15, both 20 long
FLAT = ROOT / "tests/fuzz/seeds/cad/flat.brep"  # (0, 2) x (0, 1) and (2, 3) x (0, 2), at z = 3
REST = '<material><diffusivity value="1"/><reaction value="1"/></material>'


def check(prismfem, mesh, more=""):
    return prismfem.json("check", prismfem.problem(mesh + more + REST))


def part(prismfem, name, text, attributes, more=""):
    prismfem.write(name, text)
    return check(prismfem, f'<mesh><file path="{name}" {attributes}/></mesh>', more)


def box_faces(lower, upper):
    """The four corners of each face."""
    for axis in range(3):
        for level in lower[axis], upper[axis]:
            u, v = (axis + 1) % 3, (axis + 2) % 3
            yield [[{axis: level, u: a, v: b}[d] for d in range(3)]
                   for b in (lower[v], upper[v]) for a in (lower[u], upper[u])]


def iges(faces):
    """Each face as a bilinear spline surface of its own, in inches."""
    entries, data = [], []
    for corners in faces:
        numbers = [128, 1, 1, 1, 1, 0, 0, 1, 0, 0, *[0., 0., 1., 1.] * 2, *[1.] * 4,
                   *[float(x) for corner in corners for x in corner], 0., 1., 0., 1.]
        rows = [",".join(map(str, numbers[i:i + 7])) + ("," if i + 7 < len(numbers) else ";")
                for i in range(0, len(numbers), 7)]
        first = len(entries) + 1
        entries += ["".join(f"{n:8}" for n in (128, len(data) + 1, 0, 0, 0, 0, 0, 0)) + "00000000",
                    "".join(f"{n:8}" for n in (128, 0, 0, len(rows), 0))]
        data += [f"{row:64}{first:8}" for row in rows]
    end = f"S{1:7}G{1:7}D{len(entries):7}P{len(data):7}"
    sections = {"S": [""], "G": ["1H,,1H;,,,,,32,38,6,308,15,,1.,1,2HIN,1,1.,,1.E-7,9.,,,11,0;"],
                "D": entries, "P": data, "T": [end]}
    return "".join(f"{line:72}{letter}{n:7}\r\n"
                   for letter, lines in sections.items() for n, line in enumerate(lines, 1))


def test_solids_are_fused_and_listed_alike_at_any_size_and_order(prismfem):
    coarse = part(prismfem, "a.STP", HEATER, 'size="8"')
    curved = part(prismfem, "a.STP", HEATER, 'size="10" scale="2"', '<method order="2"/>')
    assert curved["mesh"]["length_unit"] == "mm" and len(curved["parts"]) == 1 and not curved["warnings"]
    assert [(r["name"], r["number"]) for r in curved["regions"]] == [("rod", 1), ("sleeve", 2)]
    assert [r["volume"] / 8 / math.pi for r in curved["regions"]] == pytest.approx([500, 4000], 1e-3)
    faces = {face["name"]: face for face in curved["boundaries"]}
    assert faces["outside"]["area"] / 4 == pytest.approx(600 * math.pi, 1e-3)
    assert [f["area"] / 4 for f in faces.values() if f["interior"]] == pytest.approx([200 * math.pi], 1e-3)
    assert sorted(round(face["centre"][2]) for face in faces.values()) == [0, 0, 20, 20, 40, 40]
    for one, other in zip(coarse["boundaries"], curved["boundaries"]):
        assert (one["name"], one["number"]) == (other["name"], other["number"])
        assert 4 * one["area"] == pytest.approx(other["area"], 0.06)
        assert 2 * one["centre"][2] == pytest.approx(other["centre"][2], abs=0.1)


def test_the_numbers_of_the_file_are_kept_whatever_its_unit(prismfem):
    prismfem.write("a.step", HEATER.replace(".MILLI.", "$").replace("'sleeve'", "'rod'"))
    done = prismfem.run("check", prismfem.problem('<mesh><file path="a.step" size="8"/></mesh>' + REST))
    assert "unit of length is m," in done.stderr and "length unit     m in the file" in done.stdout
    assert ", 20), volume" in done.stdout and "(0, 0, 20)" in done.stdout
    assert [line.split()[:2] for line in done.stdout.splitlines() if "material" in line] == [
        ["1", "1"], ["2", "2"], ["rod", "3"]]


def test_the_names_of_bodies_are_labels_too(prismfem):
    text = HEATER.replace("MANIFOLD_SOLID_BREP('',#155)", "MANIFOLD_SOLID_BREP('Body 2',#155)")
    regions = {r["name"]: r["count"] for r in part(prismfem, "a.step", text, 'size="8"')["regions"]}
    assert regions["Body 2"] == regions["sleeve"] != regions["rod"]


def test_faces_are_sewn_into_touching_solids_and_cavities(prismfem):
    faces = [*box_faces((0, 0, 0), (3, 3, 3)), *box_faces((1, 1, 1), (2, 2, 2)),
             *box_faces((3, 0, 0), (5, 3, 3))]
    faces[-1][0][2] += 1e-4  # a gap
    found = part(prismfem, "a.igs", iges(faces), 'size="1"')
    assert found["mesh"]["length_unit"] == "inch" and len(found["parts"]) == 1
    assert [r["volume"] for r in found["regions"]] == pytest.approx([26, 18], 1e-4)
    assert len(found["boundaries"]) == 17 and "taken for a cavity" in found["warnings"][0]


def test_bad_parts_are_refused(prismfem):
    cube = list(box_faces((0, 0, 0), (1, 1, 1)))
    for text, size, cause in [(iges(cube[1:]), 1, "5 of its 5 faces do not close"),
                              (iges(cube)[:-300], 1, "truncated"), (iges(cube), 1e-5, "raise `size`")]:
        prismfem.write("a.iges", text)
        mesh = f'<mesh><file path="a.iges" size="{size}"/></mesh>'
        message = prismfem.refusal(mesh + REST, command="check")
        assert "a.iges" in message and cause in message


def test_a_flat_part_is_a_plane_or_a_plan(prismfem):
    ring = check(prismfem, f'<mesh geometry="axisymmetric"><file path="{FLAT}" size="0.5"/></mesh>')
    assert ring["mesh"]["length_unit"] == "not stated"
    assert [r["volume"] for r in ring["regions"]] == pytest.approx([4 * math.pi, 10 * math.pi])
    assert ring["regions"][1]["centre"] == pytest.approx([2.5, 1, 0])
    solid = check(prismfem, f'<mesh><extrude path="{FLAT}"><layer top="2"/></extrude></mesh>')
    assert solid["mesh"]["volume"] == pytest.approx(8) and len(solid["parts"]) == 1
