"""Drivers that fail, signals, too little memory, and unfriendly surroundings."""
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from mishaps import opencl_calls, with_shim
from support import INPUTS, SANITIZED, finish

CUBE = [INPUTS / "cube.xml", "--set", "n=4"]
COLUMN = """Point(1) = {0, 0, 0, 0.5};
edge[] = Extrude {1, 0, 0} { Point{1}; };
base[] = Extrude {0, 1, 0} { Line{edge[1]}; };
Extrude {0, 0, 1.5} { Surface{base[1]}; Layers{2}; Recombine; }
"""
# These calls only tidy up, poll or time.
HARMLESS = ("clWaitForEvents", "clGetEventInfo", "clGetEventProfilingInfo", "clEnqueueUnmapMemObject")
ENDLESS = "For i In {1:1e9}\nFor j In {1:1e9}\nk = j;\nEndFor\nEndFor\n"


def on_script(prismfem, script, folder=".", name="shape"):
    """The cube's equation on another mesh."""
    prismfem.write(f"{folder}/{name}.geo", script)
    return prismfem.write(f"{folder}/{name}.xml", f"""<problem version="1">
      <mesh><file path="{name}.geo"/></mesh>
      <method stabilization="none"/>
      <material><diffusivity value="1"/><velocity x="1" y="0.5" z="0.25"/><source value="0.5"/></material>
      <boundaries><fixed on="*" value="0"/></boundaries>
      <results><flow name="out" on="*"/><expect result="out" value="0.75" tolerance="1e-6"/></results>
      <output><vtu path="{name}.vtu"/><msh path="u.msh"/><slice path="u.png" z="0.7"/>
        <line path="u.csv" x0="0.5" y0="0.5" z0="0" x1="0.5" y1="0.5" z1="1.5" points="5"/></output>
    </problem>""")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_one_message(done, part):
    assert len(done.stderr.strip().splitlines()) == 1 and part in done.stderr, done.stderr


@pytest.mark.parametrize("memory, assembly, kind", [("buffers", "host", "cl"), ("mapped", "host", "Map"),
                                                    ("svm-coarse", "device", "SVM")])
def test_a_failing_opencl_call_leaves_earlier_results(prismfem, memory, assembly, kind):
    """The first call of each name fails in turn; with PRISMFEM_TEST_EVERY_CALL, every call does."""
    command = ["solve", *CUBE, "--quiet", "--memory", memory, "--assembly", assembly]
    calls = opencl_calls(prismfem, *command)
    firsts = sorted(calls.index(name) for name in set(calls) if kind.lower() in name.lower())
    every = "PRISMFEM_TEST_EVERY_CALL" in os.environ
    assert firsts
    for index in range(len(calls)) if every else firsts:
        earlier = files_in(prismfem.folder / "cube.out")
        done = prismfem.run(*command, status=None, wrapper=with_shim(FAILING_CALL=index + 1))
        if done.returncode == 0:  # the answer must stand
            assert calls[index] in HARMLESS or every
            now = json.loads((prismfem.folder / "cube.out" / "summary.json").read_text())
            assert now["results"] == pytest.approx(json.loads(earlier["summary.json"])["results"], rel=1e-12)
            continue
        assert done.returncode in (3, 5), f"{calls[index]}, call {index + 1}: {done.stderr}"
        assert_one_message(done, "OpenCL")
        assert files_in(prismfem.folder / "cube.out") == earlier


@pytest.mark.parametrize("call, status", [("clCreateContext", 5), ("clEnqueueNDRangeKernel", 3)])
def test_a_failing_opencl_call_on_one_rank_ends_both(prismfem, call, status):
    calls = opencl_calls(prismfem, "solve", *CUBE, "--quiet", ranks=2)
    earlier = files_in(prismfem.folder / "cube.out")
    done = prismfem.run("solve", *CUBE, "--quiet", ranks=2, status=status,
                        wrapper=with_shim(FAILING_CALL=calls.index(call) + 1))
    assert_one_message(done, call)
    assert files_in(prismfem.folder / "cube.out") == earlier


def wait_for(condition):
    """Its first true value."""
    for _ in range(6000):
        if value := condition():
            return value
        time.sleep(0.02)
    pytest.fail("it never happened")


def running_processes():
    """The name and the parent's number of each, by its number."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            head, _, tail = path.read_text().rpartition(")")
        except OSError:
            continue
        state, parent = tail.split()[:2]
        if state != "Z":
            found[int(path.parent.name)] = (head.partition("(")[2], int(parent))
    return found


def gmsh_of(process):
    wanted = ("prismfem-gmsh", process.pid)
    return [number for number, facts in running_processes().items() if facts == wanted]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_a_signal_while_gmsh_runs_leaves_no_orphan(prismfem, ending):
    process = prismfem.start("solve", on_script(prismfem, ENDLESS), "--quiet")
    try:
        [gmsh] = wait_for(lambda: gmsh_of(process))
    finally:
        process.send_signal(ending)
    done = finish(process, -ending if ending == signal.SIGKILL else 128 + ending)
    if ending != signal.SIGKILL:
        assert_one_message(done, "interrupted")
    wait_for(lambda: gmsh not in running_processes())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)
def test_a_signal_during_the_solve_leaves_earlier_results(prismfem, ending):
    """The OpenCL compiler installs handlers of its own, which must not displace ours."""
    prismfem.run("solve", *CUBE)
    earlier = files_in(prismfem.folder / "cube.out")
    crawl = "-ksp_type richardson -ksp_richardson_scale 1e-9 -pc_type none -ksp_max_it 1000000000"
    process = prismfem.start("solve", *CUBE, "--quiet", "--", *crawl.split(), "-ksp_monitor",
                             env={"POCL_KERNEL_CACHE": "0"} if ending == signal.SIGINT else None)
    first_iteration = process.stdout.readline()
    process.send_signal(ending)
    assert_one_message(finish(process, 128 + ending), "interrupted")
    assert first_iteration and files_in(prismfem.folder / "cube.out") == earlier


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer reserves terabytes of addresses")
@pytest.mark.parametrize("n", [190, 400])
def test_too_little_memory(prismfem, n):
    done = prismfem.run("solve", INPUTS / "cube.xml", "--set", f"n={n}", "--quiet", status=5,
                        wrapper=["prlimit", f"--as={1500 << 20}"], env={"OMP_NUM_THREADS": "1"})
    assert_one_message(done, "memory")


@pytest.mark.parametrize("arguments", [["solve", *CUBE], ["solve", *CUBE, "--json"], ["--help"]])
def test_a_full_standard_output(prismfem, arguments):
    with open("/dev/full", "w") as full:
        assert "standard output" in prismfem.run(*arguments, stdout=full, status=5).stderr


def test_runs_at_once_share_the_cache_and_mend_it(prismfem):
    problem, cache = on_script(prismfem, COLUMN), prismfem.folder / "cache"
    for damaged in False, True:
        runs = [prismfem.start("solve", problem, "--no-files", env={"PRISMFEM_CACHE": str(cache)})
                for _ in range(2)]
        assert damaged == any(["damaged" in finish(run).stderr for run in runs])
        [entry] = cache.iterdir()
        entry.write_bytes(entry.read_bytes()[:-9])


def test_a_stray_petscrc_is_not_read(prismfem):
    for name in ".petscrc", "petscrc":
        prismfem.write(name, "-ksp_max_it 1\n-pc_type nonesuch\n")
    assert prismfem.run("solve", *CUBE, "--quiet", env={"HOME": str(prismfem.folder)}).stderr == ""


def test_a_home_that_cannot_be_written(prismfem):
    """A file in its place stops root too."""
    home = {"HOME": str(prismfem.write("home", ""))}
    unset = ["env", "-u", "PRISMFEM_CACHE", "-u", "XDG_CACHE_HOME", "-u", "POCL_CACHE_DIR"]
    assert "not cached" in prismfem.run("solve", on_script(prismfem, COLUMN), env=home, wrapper=unset).stderr


@pytest.mark.skipif(not shutil.which("localedef") or not Path("/usr/share/i18n/locales/de_DE").exists(),
                    reason="the German locale cannot be made")
def test_a_german_locale_and_accented_paths_change_nothing(prismfem):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", prismfem.folder / "de_DE"], check=True)
    german = {"LOCPATH": str(prismfem.folder), "LC_ALL": "de_DE"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=german) == b"1,0"
    problem = on_script(prismfem, COLUMN, "Übung 1", "côté d'été")
    written = []
    for out, locale in ("plain", {"LC_ALL": "C"}), ("Größe 2", german):
        prismfem.run("solve", problem, "--no-cache", "--out", out, env=locale)
        files = files_in(prismfem.folder / out)
        written.append({**files, "summary.json": json.loads(files["summary.json"])["results"]})
    assert written[0] == written[1] and "côté d'été.vtu" in written[0]
