"""course/cube.c, the whole pipeline in one file"""
import re
import shutil
import subprocess

import pytest

from support import BUILD, INPUTS, ROOT, finish

SOURCE = ROOT / "course" / "cube.c"


def run(prismfem, *command, status=0, **environment):
    return finish(subprocess.Popen(command, cwd=prismfem.folder, env={**prismfem.environment, **environment},
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True), status)


def results(done):
    return {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}


def test_it_gives_the_answer_of_prismfem(prismfem):
    found = results(run(prismfem, BUILD / "cube", "5"))
    assert (found["prisms"], found["unknowns"]) == (2 * 5**3, 4**3)
    ours = prismfem.solve(INPUTS / "cube.xml", "--set", "n=5")["results"]
    assert (found["total"], found["peak"]) == pytest.approx((ours["total"], ours["peak"]), rel=1e-8)


@pytest.mark.slow
def test_the_line_in_its_header_builds_it_and_it_agrees_with_dolfinx_and_mfem(prismfem):
    if subprocess.run("command -v mpicc && pkg-config --exists PETSc", shell=True).returncode:
        pytest.skip("the libraries are not the system's")
    shutil.copy(SOURCE, prismfem.folder)
    built = run(prismfem, "sh", "-c", re.search(r"mpicc .*", SOURCE.read_text())[0])
    assert built.stderr == ""
    found = results(run(prismfem, "./cube"))
    assert found["total"] == pytest.approx(0.0198216911, abs=5e-11)
    assert found["peak"] == pytest.approx(0.05596039, abs=5e-9)


@pytest.mark.slow
def test_it_says_what_went_wrong(prismfem):
    cube = BUILD / "cube"
    for size in "1", "4x", "1000":
        assert "from 2 to 200" in run(prismfem, cube, size, status=2).stderr
    stopped = run(prismfem, cube, "5", "-ksp_max_it", "1", status=1)
    assert "the linear solver failed" in stopped.stderr and not stopped.stdout
    assert "OpenCL driver" in run(prismfem, cube, "2", status=1, OCL_ICD_VENDORS=str(prismfem.folder)).stderr


def test_the_files_that_it_names_exist():
    named = re.findall(r"\b[a-z]+/[\w/]+\.(?:cl|c|h|xml)\b", SOURCE.read_text())
    assert len(named) > 15 and [name for name in named if not (ROOT / name).exists()] == []
