"""prismfem explain --kernel --resolved"""
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT

LINE = '<mesh geometry="line"><box nx="4"/></mesh>'
PLANE = '<mesh geometry="plane"><box nx="2" ny="3"/></mesh>'
RING = PLANE.replace("plane", "axisymmetric")
BOX = '<mesh><box nx="2" ny="3" nz="1"/></mesh>'
SECOND_ORDER = '<method order="2"/>'
CONDUCTOR = '<material><diffusivity value="3"/><source value="8"/></material>'
EVERY_TERM = """<material><diffusivity value="0.1 + x*x"/><velocity x="2 + x"/><reaction value="5"/>
  <source value="1 + x"/></material>"""
ACROSS = {"C[2][2]": "dw/dy du/dy: diffusion", "C[3][3]": "dw/dz du/dz: diffusion"}  # zeros, on a line
NONLINEAR = """<table name="k" path="k.csv"/><initial value="1 + x"/>
  <material><diffusivity value="k(u)"/><source value="-u^2.5"/></material>"""


def problem(prismfem, source):
    prismfem.write("k.csv", "0,1\n1.5,2\n4,3\n")
    return prismfem.problem(source + '<boundaries><fixed on="xmax" value="2"/></boundaries>')


def resolved(prismfem, source):
    return prismfem.run("explain", problem(prismfem, source), "--kernel", "--resolved").stdout


def run_kernel(prismfem, shown, trace):
    """The matrix and load that a resolved kernel gives when it is compiled and run on its own."""
    sizes = {name: int(value) for name, value in re.findall(r"enum { (\w+) = (\d+) }", shown["kernel"])}
    job = {"source": shown["kernel"], "sizes": sizes, "constants": shown["constants"],
           "positions": [node["position"] for node in trace["nodes"]],
           "u": [node["u"] for node in trace["nodes"]]}
    output = subprocess.run([sys.executable, ROOT / "tests" / "run_kernel.py"], input=json.dumps(job),
                            env=prismfem.environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    n = sizes["NODES"]
    return np.reshape(json.loads(output), (n + 1, n))


@pytest.mark.slow
@pytest.mark.parametrize("source, precision, as_gpu", [
    pytest.param(LINE + NONLINEAR, "double", False, id="line"),
    pytest.param(RING + EVERY_TERM, "single", False, id="triangle"),
    pytest.param(BOX + EVERY_TERM, "double", False, id="prism"),
    pytest.param(PLANE + SECOND_ORDER + EVERY_TERM, "double", True, id="large, as on a GPU")])
def test_it_compiles_and_gives_the_element_matrix(prismfem, source, precision, as_gpu):
    """Oclgrind is no CPU, so its kernel has the shape that one has on a GPU."""
    if as_gpu and not shutil.which("oclgrind"):
        pytest.skip("no Oclgrind")
    path, wrapper = problem(prismfem, source), ["oclgrind"] * as_gpu
    prismfem.run("check", path)  # caches the mesh: Oclgrind's C++ library may be too old for Gmsh
    trace = prismfem.json("explain", path, "--precision", precision, wrapper=wrapper)
    shown = prismfem.json("explain", path, "--precision", precision, "--resolved", wrapper=wrapper)
    assert ("barrier(" in shown["kernel"]) == as_gpu
    found, expected = run_kernel(prismfem, shown, trace), trace["stiffness"]["reference"]
    for ours, theirs in (found[:-1], expected["matrix"]), (found[-1], expected["load"]):
        assert np.abs(ours - theirs).max() < (1e-5 if precision == "single" else 1e-12) * np.abs(theirs).max()


def named_terms(text):
    return dict(re.findall(r"terms->([CD]\S+) = .*; /\* (.*) \*/", text))


def test_its_terms_are_named(prismfem):
    text = resolved(prismfem, LINE + EVERY_TERM)
    assert named_terms(text) == {
        "C[0][0]": "w u: reaction", "C[0][1]": "w du/dx: advection", "C[1][0]": "dw/dx u: SUPG",
        "C[1][1]": "dw/dx du/dx: diffusion + SUPG", "D[0]": "w: source", "D[1]": "dw/dx: SUPG", **ACROSS}
    assert "const real tau = " in text and "upwinding = formula_langevin(peclet);" in text
    assert re.search(r"const real reaction = constants\[\d]; /\* 5 \*/", text)
    terms = named_terms(resolved(prismfem, LINE + NONLINEAR))
    assert terms["C[1][0]"] == "dw/dx u: linearisation" and terms["D[0]"] == "w: source + linearisation"


def test_macros_and_dead_code_are_gone(prismfem):
    text = resolved(prismfem, LINE + CONDUCTOR)
    assert named_terms(text) == {"C[1][1]": "dw/dx du/dx: diffusion", "D[0]": "w: source", **ACROSS}
    code = re.sub(r"(?s)/\*.*?\*/", "", text)
    assert set(re.findall(r"\b[CD](?:\[[0-3]])+", code)) == {"C[1][1]", "D[0]", *ACROSS}
    assert not re.search(r"#define|#if |EACH|_TERMS|formula_|describe_unknown|add_mirror|if \(\d+\)", code)
    whole = prismfem.run("explain", "case.xml", "--kernel").stdout
    assert "#define EACH(" in whole and len(text) < len(whole) / 2


@pytest.mark.skipif(not shutil.which("clang"), reason="no clang")
@pytest.mark.parametrize("source", [
    pytest.param(BOX + SECOND_ORDER + EVERY_TERM, id="large"),
    pytest.param(LINE + '<material><source value="t"/></material><time end="1" step="1"/>', id="no terms"),
    pytest.param(LINE + """<material><capacity value="1 + if(u > 1, u, 0)"/></material>
      <time end="1" step="1"/>""", id="a mean over the step")])
def test_it_is_valid_where_pointers_are_generic(prismfem, source):
    subprocess.run("clang -x cl -cl-std=CL2.0 -Xclang -finclude-default-header -fsyntax-only -".split(),
                   input=resolved(prismfem, source), text=True, check=True)
