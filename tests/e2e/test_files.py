"""The files of a run, read by the programs that they are meant for."""
import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import reference, vtkVersion
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader

from pictures import coloured_boxes, lightness, pixel_centres, read_png
from support import DATA

WEDGES = [13, 26, 32]
RESULTS = "case.out"
VTK = vtkVersion.GetVTKMajorVersion(), vtkVersion.GetVTKMinorVersion()


def exact(x, y, z, q=0):
    return 1 + x + 2 * y + 3 * z + q * (x * x + y * z)


def case(mesh, outputs, q=0, more=""):
    """A problem whose solution is `exact`, which cells of order 1 + q hold without error."""
    return f"""{mesh}{more}<solver tolerance="1e-13"/><method stabilization="none"/>
      <material><diffusivity value="2"/><source value="{-4 * q}"/></material>
      <boundaries><fixed on="*" value="1 + x + 2*y + 3*z + {q}*(x*x + y*z)"/></boundaries>
      <output>{outputs}</output>"""


def every_cell(order, incomplete=0):
    return f"""<parameter name="order" value="{order}"/><parameter name="incomplete" value="{incomplete}"/>
      <mesh><file path="{DATA / 'every_cell.geo'}" pass="order,incomplete"/></mesh>"""


def box(more=""):
    return f'<mesh><box nx="4" ny="3" nz="5" {more}/></mesh>'


def solve(prismfem, source, out=RESULTS, **settings):
    prismfem.run("solve", prismfem.problem(source), "--out", out, **settings)
    return prismfem.folder / out


def read_grid(path):
    """The file's arrays by name, with each cell's volume as VTK computes it."""
    reader = vtkXMLGenericDataObjectReader()
    reader.SetFileName(str(path))
    sizes = vtkCellSizeFilter()
    sizes.SetInputConnection(reader.GetOutputPort())
    sizes.Update()
    grid = sizes.GetOutput()
    arrays = {data.GetArrayName(i): vtk_to_numpy(data.GetArray(i))
              for data in (grid.GetPointData(), grid.GetCellData()) for i in range(data.GetNumberOfArrays())}
    return {**arrays, "grid": grid, "points": vtk_to_numpy(grid.GetPoints().GetData()),
            "types": np.array([grid.GetCellType(i) for i in range(grid.GetNumberOfCells())]),
            "connectivity": vtk_to_numpy(grid.GetCells().GetConnectivityArray())}


def interpolate(data, index, place=(0.13, 0.29, 0.37)):
    """A point inside a cell and u there, by VTK's shape functions."""
    cell = data["grid"].GetCell(index)
    point, weights = [0.0] * 3, [0.0] * cell.GetNumberOfPoints()
    cell.EvaluateLocation(reference(0), place, point, weights)
    return point, np.dot(weights, data["u"][[cell.GetPointId(i) for i in range(len(weights))]])


def volumes(data):
    """The size filter of VTK 9.1 cannot measure 27-node hexahedra and 18-node wedges. Ours are affine, so
    the Jacobian of VTK's own shape functions does."""
    measured = data["Volume"].copy()
    for index in np.flatnonzero(np.isin(data["types"], [29, 32]) & (VTK <= (9, 1))):
        origin, *ends = (interpolate(data, index, place)[0] for place in np.eye(4, 3, -1))
        share = {29: 1, 32: -0.5}[data["types"][index]]  # the filter's sign for other wedges
        measured[index] = share * np.linalg.det(np.subtract(ends, origin))
    return measured


def check_slice(path, values):
    """`values(across, up)` is the field over the unit square; lightness must be linear in it."""
    plot, bar = coloured_boxes(read_png(path))
    darkest, lightest = lightness(bar[-1, 0]), lightness(bar[0, 0])
    assert lightness(bar[::-1, 0]) == pytest.approx(np.linspace(darkest, lightest, len(bar)), abs=0.005)
    expected = values(*pixel_centres(plot))
    expected = (expected - np.nanmin(expected)) / (np.nanmax(expected) - np.nanmin(expected))
    assert np.array_equal(plot.min(axis=2) == 255, np.isnan(expected))
    assert np.nanmax(abs((lightness(plot) - darkest) / (lightest - darkest) - expected)) < 0.01


@pytest.mark.parametrize("order, incomplete, types", [(1, 0, {10, 12, 13, 14}), (2, 0, {24, 29, 32}),
                                                      (2, 1, {24, 25, 26})])
def test_every_cell_type(prismfem, order, incomplete, types):
    q = order - 1
    out = solve(prismfem, case(every_cell(order, incomplete), q=q, outputs="""
      <vtu path="gmsh.vtu"/><vtu path="mirrored.vtu" wedge-order="mirrored"/>
      <slice path="inside.png" y="0.37"/><slice path="side.png" y="1"/><slice path="face.png" z="0.5"/>"""))
    gmsh, mirrored = read_grid(out / "gmsh.vtu"), read_grid(out / "mirrored.vtu")
    wedges = np.isin(gmsh["types"], WEDGES)
    assert set(gmsh["types"]) == types
    assert volumes(mirrored) == pytest.approx(np.where(wedges, -1, 1) * volumes(gmsh))
    right = [gmsh] if VTK >= (9, 7) else [mirrored] if VTK <= (9, 1) else [gmsh, mirrored]
    assert any(sizes.min() > 0 and sizes.sum() == pytest.approx(4 - q) for sizes in map(volumes, right))
    assert abs(volumes(gmsh)[gmsh["region"] == 7]).sum() == pytest.approx(2)
    for data in gmsh, mirrored:
        for index in range(len(wedges)):
            point, u = interpolate(data, index)
            assert u == pytest.approx(exact(*point, q), abs=1e-9)

    for name, y in ("inside.png", 0.37), ("side.png", 1):
        check_slice(out / name,
                    lambda a, b: np.where(q * (a > 0.5) * (b > 0.5), np.nan, exact(2 * a, y, 2 * b, q)))
    check_slice(out / "face.png", lambda a, b: exact(2 * a, b, 0.5, q))


def test_map_coordinates_keep_their_digits(prismfem):
    mesh = box('x0="615850" x1="615850.1" y0="5846925" y1="5846925.3" z0="758" z1="759"')
    data = read_grid(solve(prismfem, case(mesh, '<vtu path="a.vtu"/>')) / "a.vtu")
    northings = np.unique(data["points"][:, 1].round(8))
    assert northings == pytest.approx(5846925 + 0.1 * np.arange(4), abs=1e-8, rel=0)
    assert data["u"] == pytest.approx(exact(*data["points"].T), rel=1e-11)


def test_flux_and_velocity_at_centres(prismfem):
    source = case(box(), '<vtu path="a.vtu"/>').replace("<source", '<velocity x="2*z" y="-z"/><source')
    data = read_grid(solve(prismfem, source) / "a.vtu")
    z = data["points"][data["connectivity"].reshape(-1, 6), 2].mean(axis=1)
    assert data["velocity"] == pytest.approx(np.outer(z, [2, -1, 0]))
    assert data["flux"] == pytest.approx(np.tile([-2, -4, -6], (len(z), 1)))


def test_ranks_write_the_same_files(prismfem):
    source = case(every_cell(1), """<vtu path="a.vtu"/><msh path="a.msh"/><slice path="a.png" y="0.37"/>
      <line path="a.csv" x0="0" y0="0" z0="0" x1="2" y1="1" z1="2" points="9"/>""")
    alone = solve(prismfem, source, "1")
    first = read_grid(alone / "a.vtu")
    for ranks in 2, 3:
        shared = solve(prismfem, source, str(ranks), ranks=ranks)
        data = read_grid(shared / "a.vtu")
        for name in "points", "connectivity", "types", "region":
            assert np.array_equal(data[name], first[name])
        for name in "u", "flux":
            assert data[name] == pytest.approx(first[name], abs=1e-9)
        assert len({(out / "a.msh").read_bytes().split(b"$NodeData")[0] for out in (alone, shared)}) == 1
        assert abs(read_png(shared / "a.png") - read_png(alone / "a.png")).max() <= 3
        assert read_line(shared / "a.csv") == pytest.approx(read_line(alone / "a.csv"), abs=1e-9)


def test_a_large_mesh_goes_in_pieces(prismfem):
    out = solve(prismfem, case(box(), '<vtu path="in/a&amp;b.vtu"/>'), ranks=3,
                env={"PRISMFEM_GATHER_CELLS": "100"})
    data = read_grid(out / "in" / "a&b.pvtu")
    assert len(list(out.glob("in/*.vtu"))) == 3
    assert abs(data["Volume"]) == pytest.approx(np.full(120, 1 / 120))
    assert data["u"] == pytest.approx(exact(*data["points"].T))


@pytest.mark.parametrize("mesh, q", [(every_cell(1), 0), (every_cell(2), 1), (box(), 0)],
                         ids=["linear", "quadratic", "box"])
def test_msh_is_read_back_as_mesh_and_field(prismfem, mesh, q):
    out = solve(prismfem, case(mesh, '<msh path="a.msh"/>', q), "first", ranks=2)
    assert (out / "a.msh").read_bytes().startswith(b"$MeshFormat\n4.1 1 8")
    fields = f"""<field name="old" path="first/a.msh"/><field name="flux" path="first/a.msh" view="flux"/>
      <results><integral name="change" value="abs(u - old)"/><integral name="flux" value="flux_y + 2*dy(u)"/>
      <integral name="base" on="{'zmin' if mesh == box() else 'base'}" value="1"/></results>"""
    for again in mesh, '<mesh><file path="first/a.msh"/></mesh>':
        assert prismfem.solve(case(again, "", q, fields))["results"] == pytest.approx(
            {"change": 0, "flux": 0, "base": 1 if mesh == box() else 2}, abs=1e-9)


def read_line(path):
    assert path.read_text().startswith("s,x,y,z,u\n")
    return np.loadtxt(path, delimiter=",", skiprows=1)


def test_line_leaves_out_what_is_outside(prismfem):
    line = '<line path="a.csv" x0="-0.5" y0="0.1" z0="1/3" x1="1" y1="0.9" z1="1/3" points="7"/>'
    assert "2 of the line's 7 points" in prismfem.run("solve", prismfem.problem(case(box(), line))).stderr
    s, x, y, z, u = read_line(prismfem.folder / RESULTS / "a.csv").T
    assert s == pytest.approx(1.7 * np.arange(2, 7) / 6)
    assert list(z) == [1 / 3] * 5
    assert u == pytest.approx(exact(x, y, z), abs=1e-10)


@pytest.mark.parametrize("output", ['<line path="a.csv" x0="2" y0="0" z0="0" x1="3" y1="1" z1="1"/>',
                                    '<slice path="a.png" z="1.001"/>'])
def test_what_misses_the_mesh_is_refused(prismfem, output):
    assert "misses the mesh" in prismfem.refusal(case(box(), output))


@pytest.mark.parametrize("ranks", [1, 3])
def test_matrix_solves_to_the_solution(prismfem, ranks):
    out = solve(prismfem, case(box(), '<matrix path="a.mtx"/>'), ranks=ranks)
    assert (out / "a.mtx").read_text().startswith("%%MatrixMarket matrix coordinate real general\n")
    (size, _, count), *entries = np.loadtxt(out / "a.mtx", skiprows=1)
    assert len(entries) == count
    matrix = np.zeros((int(size), int(size)))
    for row, column, value in entries:
        matrix[int(row) - 1, int(column) - 1] = value
    inner = np.meshgrid(np.arange(1, 4) / 4, np.arange(1, 3) / 3, np.arange(1, 5) / 5)
    assert np.sort(np.linalg.solve(matrix, np.loadtxt(out / "a_rhs.mtx", skiprows=2))) == pytest.approx(
        np.sort(exact(*inner).ravel()))


@pytest.mark.parametrize("ranks, extension", [(1, "vtu"), (2, "pvtu")])
def test_transient_series_and_histories(prismfem, ranks, extension):
    out = solve(prismfem, box() + """<time end="1" step="0.25"/>
      <material><diffusivity value="1"/><source value="3"/></material>
      <results><average name="mean" value="u"/></results><output every="0.5"><vtu path="a.vtu"/></output>""",
                ranks=ranks, env={"PRISMFEM_GATHER_CELLS": "0"})
    frames = {float(frame.get("timestep")): frame.get("file")
              for frame in ElementTree.parse(out / "a.pvd").iter("DataSet")}
    assert frames == {i / 2: f"a_000{i}.{extension}" for i in range(3)}
    for time, name in frames.items():
        assert read_grid(out / name)["u"] == pytest.approx(3 * time, abs=1e-6)
    header, *rows = csv.reader((out / "history.csv").read_text().splitlines())
    assert header == ["t", "mean"]
    assert np.array(rows, float) == pytest.approx(np.outer(np.arange(5) / 4, [1, 3]), abs=1e-6)
    rates = np.loadtxt(out / "budget.csv", delimiter=",", skiprows=1)[-1, 1:]
    assert (rates.min(), rates.max(), rates.sum()) == pytest.approx((-3, 3, 0), abs=1e-6)
