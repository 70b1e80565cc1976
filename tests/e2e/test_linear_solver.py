"""The linear solver in any units, on rows of very different size, on singular systems, and under options."""
import math

import pytest
from pytest import approx

SMALL = '<mesh><box nx="6" ny="6" nz="6"/></mesh>'
LARGE = '<mesh><box nx="18" ny="13" nz="13"/></mesh>'

CUBE = """<parameter name="L" value="1"/><parameter name="T" value="1"/><parameter name="U" value="1"/>
  <parameter name="speed" value="0"/>
  <mesh><box x1="L" y1="L" z1="L" nx="15" ny="14" nz="14"/></mesh>
  <material><diffusivity value="L^2/T"/><velocity x="speed*L/T"/><source value="U/T"/></material>
  <boundaries><fixed on="xmin" value="U"/></boundaries>
  <results><average name="out" on="xmax" value="u/U"/></results>"""


@pytest.mark.parametrize("speed, options, ranks", [(0, "", 1), (50, "", 1), (50, "", 2),
                                                   (0, "-pc_type lu", 1), (0, "-pc_type gamg", 1)])
def test_units_change_neither_the_answer_nor_the_solver(prismfem, speed, options, ranks):
    """-u'' + v u' = 1, with u(0) = 1 and u'(1) = 0."""
    exact = 1 + 1 / speed - (1 - math.exp(-speed)) / speed**2 if speed else 1.5
    plain, *scaled = [
        prismfem.solve(CUBE, "--set", f"speed={speed}", "--set", f"L={length}", "--set", f"T={1 / length}",
                       "--set", f"U={length}", "--", *options.split(), ranks=ranks)
        for length in (1, 1e-12, 1e12)]
    assert plain["results"]["out"] == approx(exact, rel=1e-3)
    for summary in scaled:
        assert summary["warnings"] == [] and summary["results"] == approx(plain["results"], rel=1e-7)
        assert summary["solver"]["method"] == plain["solver"]["method"]
        assert summary["solver"]["iterations"] == approx(plain["solver"]["iterations"], abs=2)


def test_plug_flow_in_a_small_channel_needs_no_fallback(prismfem):
    summary = prismfem.solve("""<mesh><box x1="3e-3" y1="1e-4" z1="1e-5" nx="90" ny="20"/></mesh>
      <material><diffusivity value="1e-9"/><velocity x="2e-3"/></material>
      <boundaries><inflow on="xmin" value="3"/></boundaries>""")
    assert summary["warnings"] == [] and summary["solution"] == approx({"min": 3, "max": 3}, rel=1e-7)


@pytest.mark.parametrize("mesh, ranks", [(SMALL, 1), (LARGE, 1), (LARGE, 2)])
@pytest.mark.parametrize("conductivity, condition", [
    ("if(x > 0.5, 1, 1e12)", '<fixed on="xmin" value="1"/>'),
    ("1", '<transfer on="xmin" coefficient="1e15" ambient="1"/>')])
def test_stiff_rows_do_not_hide_the_others_in_a_time_step(prismfem, mesh, ranks, conductivity, condition):
    """Each step leaves less than a hundredth of the transient, so six reach the steady line."""
    summary = prismfem.solve(f"""{mesh}<material><diffusivity value="{conductivity}"/></material>
      <boundaries>{condition}<fixed on="xmax" value="0"/></boundaries>
      <time end="60" step="10" scheme="euler"/><results><probe name="p" x="5/6"/></results>""", ranks=ranks)
    assert summary["results"]["p"] == approx(1 / 6 if conductivity == "1" else 1 / 3, rel=1e-6)
    assert summary["warnings"] == []


@pytest.mark.parametrize("mesh", [SMALL, LARGE])
def test_a_conductor_whose_level_rounding_decides_draws_a_warning(prismfem, mesh):
    summary = prismfem.solve(f"""{mesh}
      <material><diffusivity value="if(between(x, 1/3, 2/3), 1e12, 1)"/></material>
      <boundaries><fixed on="xmin" value="301"/><fixed on="xmax" value="300"/></boundaries>""")
    assert any("nearly singular" in warning for warning in summary["warnings"])


@pytest.mark.parametrize("mode, ends, ranks", [
    (1, '<fixed on="zmin, zmax" value="0"/>', 1), (2, '<fixed on="zmin, zmax" value="0"/>', 1),
    (1, '<transfer on="zmin, zmax" coefficient="1e18" ambient="1"/>', 2)])
def test_a_singular_system_is_not_solved(prismfem, mode, ends, ranks):
    """The reaction cancels an eigenvalue of linear elements. A uniform load excites mode 1, so there is no
    solution, and not mode 2, so there are many."""
    cosine = f"cos({mode}*pi/8)"
    message = prismfem.refusal(f"""<mesh><box nx="2" ny="2" nz="8"/></mesh>
      <material><diffusivity value="1"/><source value="1"/>
        <reaction value="-6*8^2*(1 - {cosine})/(2 + {cosine})"/></material>
      <boundaries>{ends}</boundaries>""", status=4, ranks=ranks)
    assert "singular" in message or ("true residual" in message and "ILU(0)" in message.splitlines()[-1])


ROD = """<material><diffusivity value="{}"/><source value="{}"/>{}</material>
  <boundaries><fixed on="zmin" value="0"/></boundaries><results><average name="top" on="zmax"/></results>"""
STEADY = SMALL + ROD.format(1, 1, "")
NONLINEAR = SMALL + ROD.format("1 + u", 3, "")  # u + u^2/2 = 3/2 at the top
TRANSIENT = SMALL + ROD.format("1 + exp(-t)", 1, "") + '<time end="60" step="10" scheme="euler"/>'


@pytest.mark.parametrize("source, top, options, ranks", [
    (STEADY, 0.5, "-ksp_diagonal_scale", 1),
    (TRANSIENT, 0.5, "-ksp_diagonal_scale -pc_type jacobi", 2),
    (NONLINEAR, 1, "-ksp_diagonal_scale -pc_type ilu", 1),
    (TRANSIENT, 0.5, "-pc_type eisenstat", 1),
    (NONLINEAR, 1, "-ksp_type bicg", 1),
    (STEADY, 0.5, "-ksp_type gmres -ksp_pc_side left", 1),
    (STEADY, 0.5, "-ksp_type cg -ksp_norm_type natural", 1),
    (STEADY, 0.5, "-ksp_type cg -ksp_norm_type none -ksp_max_it 10", 1),
    (STEADY, 0.5, "-ksp_type preonly -pc_type lu", 1)], ids=lambda value: str(value)[-30:])
def test_options_leave_the_answer_alone(prismfem, source, top, options, ranks):
    summary = prismfem.solve(source, "--", *options.split(), ranks=ranks)
    assert summary["results"]["top"] == approx(top, rel=1e-6) and summary["warnings"] == []


def test_the_tolerances_among_the_options_act(prismfem):
    loose, tight, absolute = [prismfem.solve(STEADY, "--", "-pc_type", "jacobi", *options.split())["solver"]
                              for options in ("-ksp_rtol 1e-3", "-KSP_RTOL 1e-12", "-ksp_atol 1e-6")]
    assert 1e-6 < loose["residual"] <= 1e-3 and tight["residual"] <= 1e-12
    assert loose["iterations"] < absolute["iterations"] < tight["iterations"]
    assert "at least 0 and below 1" in prismfem.refusal(STEADY, "--", "-ksp_rtol", "small")


@pytest.mark.parametrize("options, environment, warning", [
    ("-pc_type lu -pc_factor_in_place", "", "-pc_factor_in_place is left out"),
    ("-ksp_converged_maxits", "", "-ksp_converged_maxits is left out"),
    ("-pc_type jacobi -ksp_atol 1", "", "-ksp_atol 1 ended a solve"),
    ("", "-ksp_type cg", "PETSC_OPTIONS are not read")])
def test_an_option_that_cannot_act_rightly_draws_a_warning(prismfem, options, environment, warning):
    summary = prismfem.solve(TRANSIENT, "--", *options.split(), env={"PETSC_OPTIONS": environment})
    assert warning in summary["warnings"][0]


def test_a_failed_solve_says_what_was_tried(prismfem):
    message = prismfem.refusal(STEADY, "--", "-pc_type", "jacobi", "-ksp_max_it", "3", status=4)
    assert "reached its limit at iteration 3" in message and "1e-08 was asked" in message
