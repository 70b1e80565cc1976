"""What files, the report and the commands show of several equations and of contacts."""
import csv
import html
import re

import numpy as np
import pytest

from test_files import read_grid

SQUARE = """Point(1) = {0, 0, 0, 0.6}; Point(2) = {1, 0, 0, 0.6};
Point(3) = {1, 1, 0, 0.6}; Point(4) = {0, 1, 0, 0.6};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
Curve Loop(1) = {1:4}; Plane Surface(1) = {1}; Transfinite Curve{1:4} = 3; Transfinite Surface{1};
"""
MESH = """<parameter name="n" value="2"/><solver tolerance="1e-12"/><mesh><extrude path="square.geo">
  <layer name="low" top="1" cells="n"/><layer name="high" top="2" cells="n"/></extrude></mesh>"""
PLAIN = '<material><diffusivity value="1"/></material>'

# A third passes through two slabs and the contact between them, so θ jumps from 2/3 to 1/3. The other two
# unknowns have names that the files use themselves: s = z in the upper slab, and region = 1.5 x.
SLABS = f"""{MESH}
  <equation name="θ" steady="true">{PLAIN}<boundaries><fixed on="zmin" value="1"/><fixed on="zmax" value="0"/>
    <contact between="low, high" resistance="1"/></boundaries></equation>
  <equation name="s" region="high" steady="true">{PLAIN}
    <boundaries><fixed on="*" value="z"/></boundaries></equation>
  <equation name="region">{PLAIN}<initial value="1.5*x"/>
    <boundaries><fixed on="*" value="middle*x"/></boundaries></equation>
  <results><probe name="middle" of="s" x="0.5" y="0.5" z="1.5"/></results>"""
AXIS = 'x0="0.3" y0="0.4" z0="0.25" z1="2.25" points="5"'

# The unknowns a and b react with each other, and c is carried by the flux of a.
REACTION = f"""{MESH}
  <equation name="a" region="high"><material><diffusivity value="1"/><source value="-a*b"/></material>
    <initial value="3"/></equation>
  <equation name="b"><material><diffusivity value="1"/><velocity z="8"/></material><initial value="5"/>
    <material region="high"><source value="-a*b"/></material><method stabilization="none"/>
    <boundaries><inflow on="zmin" value="1"/>
      <contact between="low, high" conductance="1 + u_jump^2 + normal_z*dx(a)" ratio="2"/></boundaries>
  </equation>
  <equation name="c" region="high"><material><diffusivity value="1"/><velocity from="a"/></material>
  </equation><time end="0.01" step="0.01"/>"""


@pytest.fixture(autouse=True)
def square(prismfem):
    prismfem.write("square.geo", SQUARE)


def solve(prismfem, source, out="out", **settings):
    prismfem.run("solve", prismfem.problem(source), "--out", out, **settings)
    return prismfem.folder / out


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def check_slabs(data):
    corners = data["connectivity"].reshape(-1, 6)
    x, _, z = np.moveaxis(data["points"][corners], 2, 0)
    high = z.mean(axis=1, keepdims=True) > 1
    assert data["θ"][corners] == pytest.approx(np.where(high, 2 - z, 3 - z) / 3, abs=1e-9)
    assert data["s"][corners] == pytest.approx(np.where(high, z, np.nan), nan_ok=True)
    assert data["region"][corners] == pytest.approx(1.5 * x, abs=1e-9)
    assert data["θ_flux"] == pytest.approx(np.tile([0, 0, 1 / 3], (len(z), 1)), abs=1e-9)
    assert data["s_flux"] == pytest.approx(np.where(high, [0, 0, -1], np.nan), abs=1e-9, nan_ok=True)
    assert len(set(data["region_"])) == 2 and not data["region_velocity"].any()


@pytest.mark.parametrize("ranks", [1, 3])
def test_files_have_every_unknown_and_the_jump(prismfem, ranks):
    out = solve(prismfem, f"""{SLABS}<output><vtu/><msh/><line {AXIS}/><line of="s" {AXIS}/>
      <slice of="s" y="0.5"/></output>""", ranks=ranks)
    check_slabs(read_grid(out / "solution.vtu"))
    header, *values = rows(out / "line.csv")
    assert header == ["s_", "x", "y", "z", "θ", "s", "region"]
    assert [float(row[4]) for row in values] == pytest.approx([11 / 12, 9 / 12, 3 / 12, 1 / 12])
    assert [row[5] and float(row[5]) for row in values] == ["", "", pytest.approx(1.25), pytest.approx(1.75)]
    header, *values = rows(out / "line-2.csv")
    assert header[4:] == ["s"] and [float(row[0]) for row in values] == [1, 1.5]

    reader = f"""{MESH}<field name="f" path="out/solution.msh" view="VIEW"/>{PLAIN}
      <boundaries><fixed on="*" value="0"/></boundaries><results><integral name="low" region="low" value="f"/>
      <integral name="high" region="high" value="f"/></results>"""
    assert prismfem.solve(reader.replace("VIEW", "θ"))["results"] == pytest.approx(dict(low=5/6, high=1/6))
    assert "does not cover" in prismfem.refusal(reader.replace("VIEW", "s"), command="check")


def test_a_series_in_pieces_and_the_budgets(prismfem):
    out = solve(prismfem, SLABS + '<time end="1" step="0.5"/><output><vtu/></output>', ranks=3,
                env={"PRISMFEM_GATHER_CELLS": "0"})
    check_slabs(read_grid(out / "solution_0001.pvtu"))
    header, *values = rows(out / "budget.csv")
    last = dict(zip(header, map(float, values[-1]), strict=True))
    assert (last["θ: zmin"], last["θ: zmax"], last["s: zmax"]) == pytest.approx((1 / 3, -1 / 3, 1))


def test_the_report_states_each_equation(prismfem):
    def words(source):
        page = (solve(prismfem, source) / "report.html").read_text()
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())

    text = words(SLABS)
    for phrase in ["s from 1 to 2", "θ on ", "s on ", "region along ", "Budget of s", "Nodes 45",
                   "u is s · in high · steady", "between low and high contact resistance 1", "middle*x",
                   'uses the result "middle"']:
        assert phrase in text
    text = words(REACTION)
    for phrase in ['"a" and "b" together', "-u*b", "u_jump^2 + normal_z*dx(a)", "a_flux_x", "ratio 2"]:
        assert phrase in text


def test_check_shows_the_order_and_the_couplings(prismfem):
    found = prismfem.json("check", prismfem.problem(SLABS + '<time end="1" step="0.5"/>'))
    each = found["equations"]["by_name"]
    assert [(step["equations"], step["results"]) for step in found["equations"]["order"]] == [
        ([["θ"]], []), ([["s"]], []), ([], ["middle"]), ([["region"]], [])]
    assert [(one["unknowns"], one["solved_once"]) for one in each.values()] == [
        (36, True), (1, True), (3, False)]
    assert each["region"]["uses"] == {"equations": [], "results": ["middle"]}
    assert [one["count"] for one in found["selections"] if one["kind"] == "contact"] == [8]
    assert all(given["count"] <= group["count"] for group in found["boundaries"] for given in group["given"])
    assert not found["equations"]["nonlinear"]

    found = prismfem.json("check", prismfem.problem(REACTION))
    each = found["equations"]["by_name"]
    assert [step["equations"] for step in found["equations"]["order"]] == [[["a", "b"]], [["c"]]]
    assert found["peclet"] == each["b"]["peclet"] and found["peclet"]["worst"]["value"] == pytest.approx(2)
    assert found["equations"]["nonlinear"] and "peclet" not in each["c"]
    assert "known only after solving" in prismfem.run("check", "case.xml").stdout
    assert 'misses the regions of "s"' in prismfem.refusal(
        SLABS + '<output><slice of="s" z="0.5"/></output>', command="check")


def test_explain_follows_one_equation(prismfem):
    path = prismfem.problem(REACTION)
    trace = prismfem.json("explain", path)
    volume = sum(point["volume"] for point in trace["points"])
    assert trace["equation"] == "a" and trace["agrees"] and list(trace["cross"]) == ["b"]
    assert np.sum(trace["cross"]["b"]["device"]["matrix"]) == pytest.approx(3 * volume)  # d(a b)/db = a
    assert 'outside the regions of "a"' in prismfem.refusal(path, "--element", 1, "--equation", "a",
                                                            command="explain")
    assert prismfem.json("explain", path, "--element", 1, "--kernel")["equation"] == "b"
    assert 'no <equation> is named "d"' in prismfem.refusal(path, "--equation", "d", command="explain")


def test_converge_lists_every_unknown(prismfem):
    row = prismfem.json("converge", prismfem.problem(SLABS), "--vary", "n=1,2", "--out", "out")["rows"][-1]
    assert row["solution"] == row["equations"]["θ"] and row["equations"]["s"] == {"min": 1, "max": 2}
    assert rows(prismfem.folder / "out/converge.csv")[0][2:6] == ["min θ", "max θ", "min s", "max s"]
