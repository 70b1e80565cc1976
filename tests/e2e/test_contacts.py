"""Contacts, across which u jumps, and equations that live on some regions only."""
import json
import math

import pytest
from pytest import approx

from support import DATA, INPUTS

# Two unit cubes, A and B, that meet at the "joint" x = 1. The "middle" y = 0.5 crosses both; its half in A
# is the "crack". The layers "low" and "high" meet at z = 0.5.
PLAN = """DefineConstant[n = 2];
For k In {0:8}
  Point(1 + k) = {k % 3, Floor(k/3)/2, 0};
EndFor
For k In {0:2}
  For i In {0:1}
    Line(1 + i + 2*k) = {1 + i + 3*k, 2 + i + 3*k};
    Line(7 + i + 2*k) = {1 + k + 3*i, 4 + k + 3*i};
  EndFor
EndFor
For s In {1:4}
  west = 7 + Floor((s - 1)/2) + 2*((s - 1) % 2);
  Curve Loop(s) = {s, west + 2, -(s + 2), -west};
  Plane Surface(s) = {s};
EndFor
Transfinite Curve{:} = n + 1;
Transfinite Surface{:};
Physical Surface("A") = {1, 3}; Physical Surface("B") = {2, 4};
Physical Curve("left") = {7, 8}; Physical Curve("joint") = {9, 10}; Physical Curve("right") = {11, 12};
Physical Curve("front") = {1, 2}; Physical Curve("middle") = {3, 4}; Physical Curve("back") = {5, 6};
Physical Curve("crack") = {3};
"""
SLABS = ('<parameter name="n" value="2"/><mesh><extrude path="plan.geo" pass="n"><layer name="low" top="0.5" '
         'cells="n/2"/><layer name="high" top="1" cells="n/2"/></extrude></mesh>')
CONDUCTS = '<material><diffusivity value="1"/></material>'
CARRIED = '<material><diffusivity value="0.1"/><velocity from="h"/></material>'
LEFT, RIGHT = '<fixed on="left" value="1"/>', '<fixed on="right" value="0"/>'
FINE = ("--set", "n=12")  # 8,450 unknowns, which is beyond the direct solver


@pytest.fixture(autouse=True)
def plan(prismfem):
    prismfem.write("plan.geo", PLAN)


def joint(law='resistance="1"'):
    return f'<contact between="A, B" {law}/>'


def boundaries(*conditions):
    return f'<boundaries>{"".join(conditions)}</boundaries>'


def equation(name, *conditions, material=CONDUCTS, attributes=""):
    return f'<equation name="{name}" {attributes}>{material}{boundaries(*conditions)}</equation>'


def results(more="", **flows):
    listed = "".join(f'<flow name="{name}" {way}/>' for name, way in flows.items())
    return f"<results>{listed}{more}</results>"


def slabs(law):
    return SLABS + CONDUCTS + boundaries(LEFT, RIGHT, joint(law))


THREE_PLANES = joint() + '<contact on="middle" resistance="1"/><contact between="low, high" resistance="1"/>'
WALL = '<contact on="crack" conductance="0"/>'


# ---- Conduction ----

@pytest.mark.parametrize("ranks", [1, 3])
def test_two_slabs(prismfem, ranks):
    found = prismfem.solve(slabs('resistance="1"') + results(
        '<average name="on_a" on="joint" from="A"/><average name="on_b" on="joint" from="B"/>',
        out='on="right"', plain='on="joint"', from_b='on="joint" from="B"',
        back='on="joint" toward="-1, 0, 0"', by_place='where="abs(x - 1) &lt; 1e-6" from="A"'),
        ranks=ranks)["results"]
    assert found == approx({"on_a": 2 / 3, "on_b": 1 / 3, "out": 1 / 3, "plain": 1 / 3, "from_b": -1 / 3,
                            "back": -1 / 3, "by_place": 1 / 3}, rel=1e-8)


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_power_module(prismfem, ranks):
    found = prismfem.solve(INPUTS / "power-module.xml", ranks=ranks)["results"]
    assert found["mean"] == approx(1.5882, abs=5e-4)
    assert found["peak"] == approx(1.942, abs=1e-3)


# With a flux q the sides are at 1 - q and q, so  q = h (1 - q - q / ratio).
@pytest.mark.slow
@pytest.mark.parametrize("law, flux, options", [
    ('conductance="0"', 0, ()), ('conductance="1e20"', 1 / 2, ()), ('resistance="1" ratio="0.5"', 1 / 4, ()),
    ('resistance="0" ratio="0.5"', 1 / 3, FINE), ('resistance="0" ratio="1 + u"', 3 / 5, ()),
    ('conductance="abs(u_jump)"', 1 / 4, ()), ('conductance="0.5 + 1.5*out"', 1 / 3, ())])
def test_laws_of_a_contact(prismfem, law, flux, options):
    found = prismfem.solve(slabs(law) + results(out='on="right"', across='on="joint"'), *options)["results"]
    assert found == approx({"out": flux, "across": flux}, abs=1e-7)


@pytest.mark.slow
def test_a_loop_may_try_a_negative_conductance(prismfem):
    summary = prismfem.solve(slabs('conductance="3*out"') + '<initial value="1 - x/2"/>'
                             + results(out='on="right"'))
    assert summary["results"]["out"] in (approx(0, abs=1e-7), approx(1 / 3))


@pytest.mark.slow
def test_a_perfect_contact_does_not_drown_a_poor_conductor(prismfem):
    clay = '<material region="B"><diffusivity value="1e-8"/></material>'
    found = prismfem.solve(slabs('resistance="0"') + clay + results(across='on="joint"'))["results"]
    assert found["across"] == approx(1e-8, rel=1e-5, abs=0)


@pytest.mark.slow
def test_every_type_of_cell(prismfem):
    found = prismfem.solve(
        f'<mesh><file path="{DATA / "every_cell.geo"}"/></mesh>' + CONDUCTS
        + boundaries('<fixed on="base" value="1"/><flux where="z > 1.999" value="0.5"/>',
                     '<contact between="swept, free" resistance="1" ratio="2"/>')
        + results('<error name="below" norm="max" region="swept" exact="1 + z/2"/>'
                  '<error name="above" norm="max" region="free" exact="3.5 + z/2"/>'), ranks=2)["results"]
    assert found == approx({"below": 0, "above": 0}, abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("contacts", [
    '<contact on="crack" conductance="1"/>', joint('resistance="0" ratio="2"')], ids=["ends", "crossed"])
def test_flows_add_up_where_a_contact_ends_or_is_crossed(prismfem, contacts):
    found = prismfem.solve(
        SLABS + CONDUCTS + boundaries('<fixed on="front" value="1"/><fixed on="back" value="0"/>', contacts)
        + results(middle='on="middle"', back='on="back"', joint='on="joint" from="A"',
                  out_of_b='on="front, back" where="x > 1"'), ranks=2)["results"]
    assert found["middle"] == approx(found["back"], rel=1e-7)
    assert found["joint"] == approx(found["out_of_b"], abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("method, resistance", [("supg", 1), ("supg", 0), ("bounded", 0)])
def test_two_phases_reach_their_ratio(prismfem, method, resistance):
    summary = prismfem.solve(
        SLABS + CONDUCTS + boundaries(joint(f'resistance="{resistance}" ratio="3"'))
        + f'<method stabilization="{method}"/><initial value="1"/><time end="16" step="0.25"/>'
        + results('<integral name="a" region="A"/><integral name="b" region="B"/>',
                  moved='on="joint" over="integral"'))
    assert summary["results"] == approx({"a": 0.5, "b": 1.5, "moved": 0.5}, abs=1e-5)
    assert not summary["warnings"]


# ---- Fluid ----

@pytest.mark.slow
@pytest.mark.parametrize("of_head, of_solute, velocity, ranks", [
    (joint(), "", 'from="h"', 1), ("", THREE_PLANES, 'from="h"', 2),
    (joint() + WALL, joint() + WALL, 'from="h"', 1),
    (joint(), THREE_PLANES, 'x="-dx(h)" y="-dy(h)" z="-dz(h)"', 1)],
    ids=["head", "solute", "wall", "formula"])
def test_all_the_fluid_crosses_contacts_that_meet(prismfem, of_head, of_solute, velocity, ranks):
    found = prismfem.solve(
        SLABS + equation("h", '<fixed on="left" where="y &lt; 0.5" value="1"/>',
                         '<fixed on="right" where="y > 0.5" value="0"/>', of_head)
        + equation("c", '<inflow on="left" value="1"/>', of_solute,
                   material=f'<material><diffusivity value="0.1"/><velocity {velocity}/></material>')
        + results('<error name="error" of="c" norm="max" exact="1"/>', water='of="h" on="right"',
                  out='of="c" on="right"', joint='of="c" on="joint" from="A"', middle='of="c" on="middle"',
                  crack='of="c" on="crack"'), ranks=ranks)["results"]
    assert found["error"] < 1e-8
    assert [found["out"], found["joint"], found["middle"]] == approx([found["water"]] * 3, rel=1e-8)
    if WALL in of_head:
        assert found["crack"] == approx(0, abs=1e-12)


@pytest.mark.slow
def test_fluid_crosses_a_contact_into_a_fixed_region(prismfem):
    found = prismfem.solve(
        SLABS + equation("h", LEFT, '<fixed region="B" value="0"/>')
        + equation("c", '<inflow on="left" value="1"/>', joint(), material=CARRIED)
        + results(across='of="c" on="joint"'))["results"]
    assert found["across"] == approx(1, rel=1e-8)


@pytest.mark.slow
def test_transport_in_part_of_a_flow(prismfem):
    found = prismfem.solve(
        SLABS + equation("h", LEFT, RIGHT, joint())
        + equation("c", '<inflow on="joint" value="3"/>', attributes='region="B"', material=CARRIED)
        + results(enters='of="c" on="joint"', leaves='of="c" on="right"'))["results"]
    assert found == approx({"enters": -1, "leaves": 1}, rel=1e-8)


# ---- Equations on different regions ----

@pytest.mark.slow
@pytest.mark.parametrize("on_a, on_b, flux, ranks", [
    ('<transfer on="joint" coefficient="1" ambient="b"/>',
     '<transfer on="joint" coefficient="1" ambient="a"/>', 1 / 3, 2),
    ('<flux on="joint" value="-b_flux_x"/>', '<fixed on="joint" value="a"/>', 1 / 2, 1)],
    ids=["transfer", "fixed"])
def test_neighbours_are_coupled_on_their_face(prismfem, on_a, on_b, flux, ranks):
    summary = prismfem.solve(
        SLABS + equation("a", LEFT, on_a, attributes='region="A"')
        + equation("b", RIGHT, on_b, attributes='region="B"')
        + results(enters='of="a" on="left"', leaves='of="b" on="right"'), ranks=ranks)
    assert summary["results"] == approx({"enters": -flux, "leaves": flux}, rel=1e-8)
    assert summary["solver"]["nonlinear_iterations"] <= 2


IN_A = equation("a", LEFT, attributes='region="A"')


@pytest.mark.slow
@pytest.mark.parametrize("before, faulty, after, words", [
    (CONDUCTS + "<boundaries>", '<contact between="low:A, high:B" resistance="1"/>', "</boundaries>",
     "do not touch"),
    (IN_A, equation("b", RIGHT, material=CONDUCTS.replace("1", "1 + a")), "", "outside its regions"),
    (IN_A, equation("b", '<fixed on="right" value="a"/>'), "", "outside its regions"),
    (IN_A + equation("b", RIGHT), results('<integral name="i" region="B" value="a"/>'), "",
     "outside its regions")],
    ids=["apart", "material", "condition", "result"])
def test_faults_are_refused_with_their_line(prismfem, before, faulty, after, words):
    message = prismfem.refusal(f"{SLABS}{before}\n{faulty}\n{after}")
    assert "case.xml:2:" in message and words in message


def test_two_bodies_at_different_levels_come_into_contact(prismfem):
    """Where they conduct well, their difference decays as exp(-2 h t)."""
    results = prismfem.solve(
        SLABS + f'<material><diffusivity value="1e5"/></material><boundaries>{joint()}</boundaries>'
        '<initial value="x &lt; 1"/><time end="0.5" step="0.01"/>'
        '<results><integral name="all"/><average name="warm" region="A"/></results>')["results"]
    assert results == approx({"all": 1, "warm": (1 + math.exp(-1)) / 2}, rel=3e-4)


def test_a_contact_that_parts_no_node_is_pointed_out(prismfem):
    patch = '<contact on="joint" where="between(y, 0.25, 0.5)" resistance="1"/>'
    problem = SLABS + CONDUCTS + f'<boundaries>{LEFT}{RIGHT}{patch}</boundaries>'
    assert "does nothing" in prismfem.run("check", prismfem.problem(problem)).stderr


@pytest.mark.slow
def test_a_run_with_a_contact_resumes_and_compares(prismfem):
    path = prismfem.problem(
        SLABS + '<parameter name="end" value="1.5"/>'
        + equation("a", LEFT, joint('resistance="0" ratio="2 + b"'))
        + equation("b", RIGHT, '<transfer on="left" coefficient="1" ambient="a"/>')
        + '<time end="end" step="0.1"/><results><average name="mean" value="a"/></results>')
    unbroken = prismfem.json("solve", path, "--no-files")["results"]
    prismfem.run("solve", path, "--set", "end=1")
    resumed = prismfem.run("solve", path, "--resume", "--json")
    assert "resuming from t = 1\n" in resumed.stderr
    assert json.loads(resumed.stdout)["results"] == approx(unbroken, rel=1e-6)
    rows = prismfem.json("compare", path, "--no-files", "--repeat", 1, "--assembly", "host")["rows"]
    assert len(rows) > 1  # and a row that disagreed would have ended with another status
