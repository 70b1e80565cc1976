"""Time stepping: orders, adaptivity, jumps, results over time, and the work that a step may skip."""
import math
import os
import pty
import subprocess

import numpy as np
import pytest
from pytest import approx

from support import BUILD

SCHEMES = {"euler": 1, "bdf2": 2, "crank-nicolson": 2}
BAR = '<mesh><box nx="6"/></mesh>'


def history(prismfem, name="history"):
    return np.genfromtxt(prismfem.folder / "case.out" / f"{name}.csv", delimiter=",", names=True)


def solve_with_history(prismfem, source, **settings):
    path = prismfem.problem(source + "<output><line x1='1'/></output>")
    return prismfem.json("solve", path, **settings), history(prismfem)


def tank(source, time, results="", decay=0, initial=0):
    """A well-mixed body: du/dt + decay u = source."""
    return f'''{BAR}<initial value="{initial}"/><time {time}/>
      <material><diffusivity value="1"/><reaction value="{decay}"/><source value="{source}"/></material>
      <results><probe name="level" x="0.3" y="0.2"/>{results}</results>'''


def manufactured(scheme):
    """All data vary in time. The solution is linear in x, so the only error is the scheme's."""
    return f'''<parameter name="dt" value="0.1"/>{BAR}<parameter name="exact" value="(1 + x)*(2 + sin(2*t))"/>
      <parameter name="m" value="2 + t"/><parameter name="k" value="1 + t^2"/>
      <method stabilization="none"/><initial value="exact"/><time end="1" step="dt" scheme="{scheme}"/>
      <material><capacity value="m"/><diffusivity value="k"/><velocity x="cos(t)"/>
        <source value="m*(dt(exact) + cos(t)*dx(exact))"/></material>
      <boundaries><fixed on="xmin" value="exact"/>
        <transfer on="xmax" coefficient="1 + t" ambient="exact + k*dx(exact)/(1 + t)"/></boundaries>
      <results><error name="state" exact="exact" norm="max"/>
        <flow name="flow" on="xmin" part="diffusive"/>
        <average name="mean" over="integral"/></results>'''


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_scheme_has_its_order_in_state_flow_and_integral(prismfem, scheme):
    exact = {"state": 0, "flow": 2 * (2 + math.sin(2)), "mean": 1.5 * (2 + (1 - math.cos(2)) / 2)}
    coarse, fine = (prismfem.solve(manufactured(scheme), "--set", f"dt={dt}") for dt in (1 / 80, 1 / 160))
    assert (coarse["solver"]["steps"], fine["solver"]["steps"]) == (80, 160)
    for name, value in exact.items():
        order = math.log2(abs((coarse["results"][name] - value) / (fine["results"][name] - value)))
        assert SCHEMES[scheme] - 0.2 < order < SCHEMES[scheme] + 0.8, name
    assert fine["balance"]["relative"] < 1e-10


def test_ranks_agree_over_time(prismfem):
    prismfem.solve_on_all_ranks(manufactured("crank-nicolson"))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_adaptive_step_meets_the_tolerance(prismfem, scheme):
    tolerance = 1e-5
    summary, rows = solve_with_history(
        prismfem, tank(0, f'end="5" step="1" tolerance="{tolerance}" scheme="{scheme}"', decay=2, initial=1))
    lengths = np.diff(rows["t"])
    local = np.abs(rows["level"][1:] - rows["level"][:-1] * np.exp(-2 * lengths))
    assert 0.1 * tolerance < local.max() < 1.5 * tolerance
    assert summary["solver"]["rejected_steps"] > 0 and lengths.max() > 10 * lengths.min()
    assert summary["solver"]["factorisations"] < 100


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("steps", ['step="0.4"', 'tolerance="1e-3"'])
def test_steps_land_on_jumps_and_see_the_value_from_the_left(prismfem, scheme, steps):
    """A piecewise constant source is integrated exactly only if the scheme also restarts at each jump."""
    prismfem.write("rate.csv", "0,1\n0.35,4\n1.01,-2\n")
    source = "rate(t) + if(t > 1.7, 10, 0) + 100*(mod(t, 0.9) &lt; 0.01) + (t*t &lt;= 2)"
    results = f'<integral name="supplied" value="{source}" over="integral"/>'
    summary, rows = solve_with_history(
        prismfem, '<table name="rate" path="rate.csv" interpolation="step"/>' +
        tank(source, f'end="2" {steps} scheme="{scheme}"', results))
    total = 0.35 + 4 * 0.66 - 2 * 0.99 + 10 * 0.3 + 3 + math.sqrt(2)
    assert summary["results"] == approx({"level": total, "supplied": total}, abs=1e-7)
    assert {0.01, 0.35, 0.9, 0.91, 1.01, 1.7, 1.8, 1.81, 2} <= set(rows["t"])


@pytest.mark.slow
@pytest.mark.parametrize("source, total", [("pulse(t)", 1), ("exp(-(t - 63)^2)", math.sqrt(math.pi))])
def test_adaptive_steps_do_not_pass_over_a_pulse(prismfem, source, total):
    prismfem.write("pulse.csv", "70,0\n70.01,100\n70.02,0\n")
    summary = prismfem.solve('<table name="pulse" path="pulse.csv"/>' +
                             tank(source, 'end="100" tolerance="1e-6"'))
    assert summary["results"]["level"] == approx(total, rel=2e-3)


def test_adaptive_steps_cross_a_jump_that_no_formula_shows(prismfem):
    summary = prismfem.solve(f'''{BAR}<material><diffusivity value="1"/></material>
      <boundaries><fixed on="xmax" value="if(t > x/3, 1, 0)"/></boundaries>
        <time end="10" tolerance="1e-3"/>''')
    assert summary["solution"] == approx({"min": 1, "max": 1}, abs=1e-3)


def test_steps_land_on_output_times(prismfem):
    prismfem.run("solve", prismfem.problem(tank(1, 'start="1" end="2" step="0.2"') +
                                           '<output every="0.3"><vtu/></output>'))
    assert history(prismfem)["t"] == approx([1, 1.15, 1.3, 1.45, 1.6, 1.75, 1.9, 2], abs=1e-14)
    assert len(list(prismfem.folder.glob("case.out/solution_*.vtu"))) == 5


def test_results_over_time(prismfem):
    results = '''<probe name="least" over="min"/><probe name="most" over="max"/>
      <probe name="area" over="integral"/>
      <derived name="swing" value="most - least"/><derived name="square" value="level^2" over="integral"/>
      <average name="centre" value="x" weight="t*(2 + u)" over="max"/>'''
    summary = prismfem.solve(tank("cos(t)", 'end="3*pi/2" step="pi/200" scheme="crank-nicolson"', results))
    assert summary["results"] == approx({"level": -1, "least": -1, "most": 1, "area": 1, "swing": 2,
                                         "square": 3 * math.pi / 4, "centre": 0.5}, abs=3e-4)


def column(time, method="supg"):
    return f'''<mesh><box nx="10"/></mesh><method stabilization="{method}"/><time {time}/>
      <material><capacity value="3"/><diffusivity value="1"/><velocity x="1"/></material>
      <boundaries><fixed on="xmin" value="if(t &lt; 0.5, 1, 0.2)"/></boundaries>
      <results><flow name="in" on="xmin" over="integral"/><flow name="out" on="xmax" over="integral"/>
        <integral name="stored" value="3*u"/></results>'''


@pytest.mark.parametrize("scheme, ranks", [("euler", 1), ("bdf2", 2),
                                           pytest.param("crank-nicolson", 3, marks=pytest.mark.slow)])
def test_the_integral_of_the_flows_is_the_change_in_storage(prismfem, scheme, ranks):
    summary, _ = solve_with_history(prismfem, column(f'end="1" tolerance="1e-3" scheme="{scheme}"'),
                                    ranks=ranks)
    results = summary["results"]
    assert results["stored"] > 0.5
    assert -results["in"] - results["out"] == approx(results["stored"], rel=1e-8)
    budget = history(prismfem, "budget")
    assert -budget["xmax"] - budget["storage"] == approx(budget["xmin"], rel=1e-6)


def test_what_does_not_change_is_not_done_again(prismfem):
    """BDF2 has two matrices, one for its first step and one for the others."""
    def work(source):
        solver = prismfem.solve(source)["solver"]
        return solver["integrations"], solver["factorisations"]

    assert work(column('end="1" step="0.01" scheme="euler"')) == (2, 1)
    assert work(column('end="0.4" step="0.01"')) == (2, 2)
    assert work(tank("if(t &lt; 0.5, 1, 2)", 'end="1" step="0.01" scheme="euler"')) == (2 + 2, 1)
    assert work(tank("t", 'end="1" step="0.01" scheme="euler"')) == (2 + 101, 1)


def test_an_overshoot_is_named_and_a_smooth_run_is_not(prismfem):
    def warnings(step):
        return prismfem.run("solve", "--no-files", prismfem.problem(
            f'''<mesh><box nz="10"/></mesh><material><diffusivity value="1"/></material>
            <boundaries><fixed on="zmin" value="1"/></boundaries>
              <time end="{step}" step="{step}" scheme="euler"/>''')
        ).stderr

    assert "bounded" in warnings(1e-4)
    assert warnings(1) == ""


def test_a_terminal_gets_a_progress_bar(prismfem):
    ours, theirs = pty.openpty()
    path = prismfem.problem(tank(1, 'end="1" step="0.01"'))
    subprocess.run([BUILD / "prismfem", "solve", path, "--no-files"], env=prismfem.environment, check=True,
                   stdout=subprocess.DEVNULL, stderr=theirs)
    os.close(theirs)
    shown = os.read(ours, 10000).decode()
    os.close(ours)
    assert "1%" in shown and "left" in shown
    assert prismfem.run("solve", path, "--no-files").stderr == ""


def test_the_matrix_of_crank_nicolson_is_solved_by_the_middle_of_the_last_step(prismfem):
    """u = t solves du/dt = 1 with that value on the boundary."""
    prismfem.run("solve", prismfem.problem("""<mesh><box nz="3"/></mesh>
      <material><diffusivity value="1"/><source value="1"/></material>
      <boundaries><fixed on="zmin" value="t"/></boundaries>
      <time end="1" step="0.5" scheme="crank-nicolson"/><output><matrix path="a.mtx"/></output>"""))
    rows, _, values = np.loadtxt(prismfem.folder / "case.out" / "a.mtx", comments="%")[1:].T
    load = np.loadtxt(prismfem.folder / "case.out" / "a_rhs.mtx", skiprows=2)
    assert 0.75 * np.bincount(rows.astype(int) - 1, values) == approx(load, abs=1e-9)


@pytest.mark.parametrize("cells", [4, 12])
def test_a_conductor_that_follows_the_extrapolation_does_not_hide_the_rest(prismfem, cells):
    """The far end is out of the conductor's reach, so it only adds up the source."""
    summary = prismfem.solve(f"""<mesh><box nx="20" ny="{cells}" nz="{cells}"/></mesh>
      <material><diffusivity value="if(x > 0.5, 1e-4, 1e8)"/><source value="cos(6*t)"/></material>
      <boundaries><fixed on="ymin, ymax" where="0.4 > x" value="t*(1 + y)"/></boundaries>
      <time end="1" step="0.01"/><results><probe name="p" x="1"/></results>""")
    assert summary["results"]["p"] == approx(math.sin(6) / 6, abs=1e-3)


@pytest.mark.parametrize("cells", [1, 30])
def test_extrapolation_does_not_carry_u_to_another_root(prismfem, cells):
    """u rises steadily and stops at 1, just short of a pole beyond which it would rise again."""
    summary = prismfem.solve(f"""<mesh><box nx="4" ny="{cells}" nz="{cells}"/></mesh>
      <material><diffusivity value="1e-4"/><source value="3*(1 - u)/(1.02 - u)"/></material>
      <time end="1" step="0.05" scheme="euler"/>""")
    assert summary["solution"] == approx({"min": 1, "max": 1}, rel=1e-6)
