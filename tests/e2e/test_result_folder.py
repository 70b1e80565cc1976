"""The result folder keeps inputs, earlier results and other runs safe."""
import fcntl
import os
import resource
import subprocess

import pytest

from support import BUILD


def case(outputs='<vtu path="a.vtu"/>', value=1):
    return f"""<mesh><box nx="8" ny="8" nz="8"/></mesh><material><diffusivity value="1"/></material>
      <boundaries><fixed on="*" value="{value}"/></boundaries><output>{outputs}</output>"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_input_is_never_replaced(prismfem):
    table = prismfem.write("case.out/data.csv", "0,1\n1,1\n")
    (prismfem.folder / "alias.csv").symlink_to(table)
    message = prismfem.refusal('<table name="f" path="alias.csv"/>' + case('<vtu path="data.csv"/>', "f(0)"))
    assert "would replace the input" in message and "case.xml:" in message
    assert contents(table.parent) == {"data.csv": b"0,1\n1,1\n"}


def test_links_lead_nowhere_outside(prismfem):
    outside, out = prismfem.write("case.outside/kept.txt", "kept"), prismfem.folder / "case.out"
    out.mkdir()
    (out / "away").symlink_to(outside.parent)
    (out / "a.vtu").symlink_to(outside)
    assert "through the link" in prismfem.refusal(case('<vtu path="away/new/a.vtu"/>'))
    prismfem.run("solve", prismfem.problem(case()))
    assert contents(outside.parent) == {"kept.txt": b"kept"}


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_second_run_at_once_is_refused(prismfem, ranks):
    out = prismfem.write("case.out/summary.json", "earlier").parent
    held = os.open(out, os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    message = prismfem.refusal(case(), status=5, ranks=ranks)
    os.close(held)
    assert message.count("another run is writing") == 1
    assert contents(out) == {"summary.json": b"earlier"}


def test_a_full_disk_leaves_earlier_results(prismfem):
    """The limit on file size is above what the OpenCL compiler writes, and below the new solution."""
    prismfem.run("solve", prismfem.problem(case()))
    before = contents(prismfem.folder / "case.out")
    limit = len(before["a.vtu"]) + 4_000_000
    larger = prismfem.problem(case(value=2).replace('"8"', '"32"'))
    done = subprocess.run([BUILD / "prismfem", "solve", larger, "--no-cache"], cwd=prismfem.folder,
                          env=prismfem.environment, capture_output=True, text=True, timeout=600,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert done.returncode == 5 and "a.vtu: cannot write it" in done.stderr, done.stderr
    assert contents(prismfem.folder / "case.out") == before
