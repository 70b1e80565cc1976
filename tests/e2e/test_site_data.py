"""Rasters, scattered points and spreadsheets, in problems."""
import math

import pytest

EAST, NORTH = 450000, 5700000
PLANE = '<mesh geometry="plane"><box x1="4" y1="2" nx="8" ny="4"/></mesh>'
SOLID = '<material><diffusivity value="1"/></material>'
HELD = '<boundaries><fixed on="xmin" value="0"/></boundaries>'
DEM = '<table name="dem" path="dem.asc"/>'
PLAN = 'SetFactory("OpenCASCADE"); Rectangle(1) = {0, 0, 0, 4, 2}; Mesh.MeshSizeMax = 1;\n'
HOLES = '<table name="top" path="holes.csv" columns="East, North, Top" interpolation="scattered"/>'


def write_raster(prismfem, gap_at=None):
    """1 + x + 2y at the centres x = 0..5 and y = 0..2."""
    rows = [" ".join("-9999" if (x, y) == gap_at else str(1 + x + 2 * y) for x in range(6))
            for y in (2, 1, 0)]
    prismfem.write("dem.asc", "ncols 6\r\nnrows 3\r\nxllcorner -0.5\r\nyllcorner -0.5\r\ncellsize 1\r\n"
                   "NODATA_value -9999\r\n" + "\r\n".join(rows))


def write_holes(prismfem, value, east=0, north=0):
    points = [(-1, -1), (5, -1.5), (6, 3), (-2, 4), (1.3, 0.7), (2.9, 1.1)]
    prismfem.write("holes.csv", "Name,Top,North,East\n" + "".join(
        f"Hole #{k},{value(x, y)},{north + y},{east + x}\n" for k, (x, y) in enumerate(points)))


def test_layers_follow_a_raster_and_boreholes(prismfem):
    """The mesh ends on the last centres before a NODATA cell."""
    write_raster(prismfem, gap_at=(5, 1))
    write_holes(prismfem, lambda x, y: -3 - x)
    prismfem.write("plan.geo", PLAN)
    summary = prismfem.solve(
        DEM + HOLES + '<mesh><extrude path="plan.geo" bottom="top(x, y)">'
        '<layer top="dem(x, y)"/></extrude></mesh>' + SOLID + HELD.replace("xmin", "zmin") +
        '<results><integral name="volume" value="1"/></results>')
    assert summary["results"]["volume"] == pytest.approx(8 * (5 + 5), rel=1e-12)


@pytest.mark.parametrize("precision, ranks, tolerance", [("double", 2, 1e-7), ("single", 1, 1e-5)])
def test_scattered_points_in_map_coordinates_reach_kernels(prismfem, precision, ranks, tolerance):
    """u = x solves -div(k grad u) = -dk/dx."""
    write_holes(prismfem, lambda x, y: 10 + x + 2 * y, EAST, NORTH)
    summary = prismfem.solve(
        HOLES + f'<mesh geometry="plane"><box x0="{EAST}" x1="{EAST + 4}" y0="{NORTH}" y1="{NORTH + 2}" '
        'nx="8" ny="4"/></mesh><material><diffusivity value="top(x, y)"/><source value="-dx(top(x, y))"/>'
        f'</material><boundaries><fixed on="xmin, xmax" value="x - {EAST}"/></boundaries>'
        f'<results><maximum name="error" value="abs(u - (x - {EAST}))"/></results>',
        "--precision", precision, ranks=ranks)
    assert summary["results"]["error"] < tolerance


@pytest.mark.slow
@pytest.mark.parametrize("material, expected", [
    ('<capacity value="top(u, 0)"/><source value="1.5"/>', 1),  # u + u^2/2 = 1.5 t
    ('<storage value="top(u, t)"/><source value="3"/>', 1),  # u + 2t = 3t
    ('<storage value="u + top(x, t)"/><source value="3"/>', 1),
    ('<capacity value="1"/><source value="top(-u, 0)"/>', 1 - math.exp(-1))])
def test_scattered_points_take_u_and_t(prismfem, material, expected):
    write_holes(prismfem, lambda x, y: 1 + x + 2 * y)
    summary = prismfem.solve(
        HOLES + f'<mesh geometry="line"><box nx="2"/></mesh><material><diffusivity value="1"/>{material}'
        '</material><time end="1" step="0.02"/><results><average name="u_mean"/></results>')
    assert summary["results"]["u_mean"] == pytest.approx(expected, rel=1e-3)


def material(coefficient):
    return f'{PLANE}<material><diffusivity value="1"/>{coefficient}</material>{HELD}'


def boundary(condition):
    return f'{PLANE}{SOLID}<boundaries><fixed on="xmin" value="0"/>{condition}</boundaries>'


@pytest.mark.parametrize("source, command", [
    ('<mesh><extrude path="plan.geo"><layer top="max(1, dem(x, y))"/></extrude>'
     '</mesh>' + SOLID, "check"),
    (material('<source value="if(dem(x, y) > 3, 1, 2)"/>'), "check"),
    (material('<source value="dem(4, 1) > 3"/>'), "check"),
    (material('<velocity x="min(1, dem(x, y))"/>'), "check"),
    (material('<source total="1" weight="dem(x, y)"/>'), "check"),
    (material("") + '<material where="dem(x, y) > 3"><source value="1"/></material>', "check"),
    (material('<capacity value="1"/>') + '<initial value="dem(x, y)"/><time end="1" step="1"/>', "solve"),
    (boundary('<flux on="xmax" value="between(dem(x, y), 0, 9)"/>'), "check"),
    (material('<source value="if(u > dem(x, y), 0, 1)"/>'), "solve"),
    (material('<source value="dem(4*t, 1) > 0"/>') + '<time end="1" step="0.5"/>', "solve"),
    (material("") + '<results><maximum name="r" value="dem(x, y)"/></results>', "solve"),
    (material("") + '<results><minimum name="r" value="dem(x, y) > 0"/></results>', "solve"),
    (material("") + '<time end="3" step="1"/><results><derived name="r" value="dem(4, t)" over="min"/>'
     '</results>', "solve"),
    pytest.param(material('<capacity value="dem(u, 1)"/><source value="100"/>') + '<time end="1" step="1"/>',
                 "solve", marks=pytest.mark.slow),
    (boundary('<fixed on="xmax" value="dem(x, y)"/>'), "check")])
def test_a_nodata_cell_in_use_is_named(prismfem, source, command):
    write_raster(prismfem, gap_at=(4, 1))
    prismfem.write("plan.geo", PLAN)
    message = prismfem.refusal(DEM + source, command=command)
    assert 'the table "dem" has no value at (' in message
    assert "row 2, column 5 of its raster is NODATA" in message


def test_nodata_that_one_rank_meets_is_named(prismfem):
    for gap_at, place in ((0, 0), "row 3, column 1"), ((4, 2), "row 1, column 5"):
        write_raster(prismfem, gap_at)
        source = DEM + material('<source value="dem(x, y)"/>')
        assert place in prismfem.json("check", prismfem.problem(source), ranks=2, status=2)["error"]


def test_nodata_that_a_branch_passes_by_is_harmless(prismfem):
    """All that the source gives for x < 2 leaves through the one fixed side."""
    write_raster(prismfem, gap_at=(4, 1))
    source = DEM + material('<source value="if(x &lt; 2, dem(x, y), 0)"/>')
    summary = prismfem.solve(source + '<results><flow name="out" on="xmin"/></results>')
    assert abs(summary["results"]["out"]) == pytest.approx(4 * 4, rel=1e-8)
    assert summary["warnings"] == []
    other_fault = prismfem.refusal(source + '<results><integral name="r" value="log(-x)"/></results>')
    assert "NaN" in other_fault and "NODATA" not in other_fault


def test_a_resume_notices_points_that_have_moved(prismfem):
    """The two sets have the same x, the same y, and the same values in the order of y."""
    problem = prismfem.problem(
        '<parameter name="end" value="1"/><table name="f" path="f.csv" interpolation="scattered"/>' +
        material('<capacity value="1"/><source value="f(x, y)"/>') +
        '<time end="end" step="1"/><output><report/></output>')
    prismfem.write("f.csv", "0,0,1\n4,1,2\n1,2,3\n")
    prismfem.run("solve", problem)
    assert "resuming" in prismfem.run("solve", problem, "--set", "end=2", "--resume").stderr
    prismfem.write("f.csv", "1,0,1\n4,1,2\n0,2,3\n")
    assert "checkpoint" in prismfem.refusal(problem, "--set", "end=3", "--resume")


def test_a_spreadsheet_of_dates_gives_a_rate(prismfem):
    prismfem.write("log.csv", "Pumpe;Datum;Förderung\nNord;30.01.2020;1.200,5\nNord;01.02.2020;950\n"
                   .encode("cp1252"))
    table = '<table name="q" path="log.csv" columns="Datum, Förderung" since="2020-01-01"/>'
    source = material("") + '<results><derived name="r" value="q(30)"/></results>'
    assert prismfem.solve(table + source)["results"]["r"] == (1200.5 + 950) / 2
