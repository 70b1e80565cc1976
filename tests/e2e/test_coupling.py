"""Several equations in one file: in order, together, with their flows, and with results in their formulas."""
import json
import math
import signal

import numpy as np
import pytest
from pytest import approx

from mishaps import files_of, interrupt
from support import INPUTS

ROD = '<parameter name="n" value="40"/><mesh><box nx="n" y1="0.01" z1="0.01" ny="1" nz="1"/></mesh>'
AREA = 1e-4
CUBE = '<parameter name="n" value="4"/><mesh><box nx="n" ny="n" nz="n"/></mesh>'


def equation(name, material, boundaries="", more="", attributes=""):
    return (f'<equation name="{name}" {attributes}><material>{material}</material>'
            f'<boundaries>{boundaries}</boundaries>{more}</equation>')


def ends(left, right):
    return f'<fixed on="xmin" value="{left}"/><fixed on="xmax" value="{right}"/>'


def conducts(k, source=None):
    return f'<diffusivity value="{k}"/>' + (f'<source value="{source}"/>' if source else "")


def assert_budgets_close(summary, within=1e-6):
    assert all(one["balance"]["relative"] < within for one in summary["equations"].values()), summary["equations"]


# ---- The cases with published or independently computed answers ----

def trapping(method="", steps='step="0.02"'):
    return (ROD + method + '<parameter name="r" value="10*c*(10 - w) - w"/><parameter name="end" value="8"/>'
            + equation("c", conducts(1, "-r"), ends(1, 0)) + equation("w", '<source value="r"/>')
            + f'<time end="end" {steps}/><results><flow name="out" of="c" on="xmax"/></results><output every="1"/>')


@pytest.mark.parametrize("ranks, method, steps", [(1, "", 'step="0.02"'), (3, "", 'tolerance="1e-4"'),
                                                  (2, '<method stabilization="bounded"/>', 'step="0.1"')])
def test_trapping_delays_the_flow(prismfem, ranks, method, steps):
    summary = prismfem.json("solve", prismfem.problem(trapping(method, steps)), "--set", "n=100", ranks=ranks)
    history = np.loadtxt(prismfem.folder / "case.out/history.csv", delimiter=",", skiprows=1)
    assert np.interp([2, 3, 4, 5, 8], history[:, 0], history[:, 1] / AREA) == approx(
        [0.1381, 0.3783, 0.6615, 0.8537, 0.9927], abs=2e-3)
    assert_budgets_close(summary)


def mixer(profile, method=""):
    def species(name, k, half):
        return equation(name, f'<velocity x="{profile}"/>' + conducts(k, "-10*A*B"),
                        f'<inflow on="xmin" value="{half}"/>')
    return ('<mesh><box x1="2e-3" y1="2e-4" z1="1e-5" nx="100" ny="60" nz="1"/></mesh>' + method
            + species("A", 1e-9, "y &lt; 1e-4") + species("B", 2.5e-10, "y > 1e-4")
            + '''<results><flow name="in" of="A" on="xmin"/><flow name="out" of="A" on="xmax"/>
                 <derived name="used" value="1 + out/in"/></results>''')


@pytest.mark.parametrize("profile, method, ranks, used", [
    ("1e-3", "", 1, 0.353), ("6e-3*(y/2e-4)*(1 - y/2e-4)", "", 3, 0.412),
    ("1e-3", '<method stabilization="bounded"/>', 2, 0.353)])
def test_two_streams_react_where_they_mix(prismfem, profile, method, ranks, used):
    summary = prismfem.solve(mixer(profile, method), ranks=ranks)
    assert summary["results"]["used"] == approx(used, abs=3e-3)
    assert_budgets_close(summary)
    if method:
        assert min(one["solution"]["min"] for one in summary["equations"].values()) > -1e-8


def test_joule_heating_meets_kohlrausch(prismfem):
    results = prismfem.solve_on_all_ranks(INPUTS / "joule-heating.xml")["results"]
    assert results["hottest"] == approx(math.sqrt(300 ** 2 + 0.2 ** 2 / (4 * 2.44e-8)), abs=0.5)


@pytest.mark.parametrize("inflow, ranks, toes", [(5.7024, 1, [1.196, 1.390, 1.599]),
                                                 (2.8512, 3, [0.758, 1.079, 1.407])])
def test_henrys_wedge(prismfem, inflow, ranks, toes):
    summary = prismfem.solve(INPUTS / "henry.xml", "--set", f"inflow={inflow}", ranks=ranks, status=None)
    assert [summary["results"][f"toe_{level}"] for level in (25, 50, 75)] == approx(toes, abs=0.01)
    assert summary["solver"]["nonlinear_iterations"] <= 10
    assert_budgets_close(summary)


def seasons(method, slug="exp(-((x - 100)/10)^2)", scheme=""):
    return ('<mesh><box x1="400" nx="200" ny="1" nz="1"/></mesh>'
            + equation("h", conducts(10), ends("4 + 2*sin(pi*t/100)", 0), attributes='steady="true"')
            + equation("c", '<capacity value="0.25"/><velocity from="h"/>' + conducts(0.05),
                       f'<inflow on="xmin" value="{slug}"/>', f'<initial value="{slug}"/>{method}')
            + f'''<time end="100" step="1" {scheme}/><results><average name="centre" value="x" weight="c"/>
                  <probe name="head" value="h" x="200"/></results>''')


@pytest.mark.parametrize("method, scheme, ranks", [("", "", 1), ("", 'scheme="crank-nicolson"', 2),
                                                   ('<method stabilization="bounded"/>', "", 3)])
def test_a_slug_follows_the_seasons(prismfem, method, scheme, ranks):
    summary = prismfem.solve(seasons(method, scheme=scheme), ranks=ranks)
    assert summary["results"] == approx({"centre": 140 + 40 / math.pi, "head": 2}, abs=0.03)
    assert summary["results"]["head"] == approx(2, abs=1e-7)
    assert_budgets_close(summary)


def thermostat(source, reaction='<reaction value="1"/>', time=""):
    return (CUBE + f'<material>{reaction}{conducts(1, source)}</material>{time}'
            '<results><average name="mean"/></results>')


@pytest.mark.parametrize("source, reaction, mean", [
    ("5*(1 - mean)", 1, 5 / 6), ("1e6*(1 - mean)", 1, 1e6 / (1e6 + 1)),
    ("max(0, min(5, 1e4*(1 - mean)))", 1, 1e4 / (1e4 + 1)), ("5*(1 - mean)", None, 1)])
def test_a_thermostat_converges_where_repetition_would_not(prismfem, source, reaction, mean):
    problem = thermostat(source, f'<reaction value="{reaction}"/>' if reaction else "")
    assert prismfem.solve_on_all_ranks(problem)["results"]["mean"] == approx(mean, rel=1e-7)


def doublet(method="", scheme=""):
    wells = '''<point-source name="in" x="0.2" y="0.3" z1="0.1" rate="0.1"/>
               <point-source name="out" x="0.8" y="0.7" z1="0.1" rate="-0.1"/>'''
    return ('<parameter name="end" value="12"/><mesh><box z1="0.1" nx="10" ny="10" nz="1"/></mesh>'
            + equation("h", conducts(1), more=wells, attributes='steady="true"')
            + equation("c", '<velocity from="h"/>' + conducts(0.05),
                       more=f'<well name="in" value="pumped"/><initial value="2*x"/>{method}')
            + f'''<time end="end" step="0.2" {scheme}/><output every="1"><vtu/></output>
                  <results><average name="pumped" well="out"/><average name="mean" value="c"/>
                  <average name="least" value="c" over="min"/><average name="most" value="c" over="max"/></results>''')


@pytest.mark.parametrize("method, scheme, ranks", [("", "", 1), ("", 'scheme="crank-nicolson"', 2),
                                                   ('<method stabilization="bounded"/>', "", 3)])
def test_a_doublet_keeps_its_mass(prismfem, method, scheme, ranks):
    summary = prismfem.solve(doublet(method, scheme), ranks=ranks)
    assert [summary["results"][name] for name in ("least", "most")] == approx([1, 1], abs=1e-6)
    assert summary["equations"]["c"]["solution"] == approx({"min": 1, "max": 1}, abs=2e-3)
