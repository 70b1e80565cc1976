"""Other people's machines: their OpenCL drivers, launchers and builds of PETSc."""
import os
import subprocess

import pytest
from pytest import approx

from mishaps import among, preloaded
from support import ROOT, SANITIZED, SYSTEM_DRIVERS

# u = z - z^2/2, which linear elements give exactly at the nodes.
ROD = """<mesh><box nx="3" ny="3" nz="8"/></mesh>
  <material><diffusivity value="1"/><source value="1"/></material>
  <boundaries><fixed on="zmin" value="0"/></boundaries>
  <results><average name="top" on="zmax"/></results>"""


@pytest.mark.parametrize("platforms, options, chosen, warnings", [
    ("bmc", "", "c", ['"platform b" is left out', '"platform m" is left out']),
    ("osw", "--device gpu", "w", []),
    ("osw", "", "w", []),
    ("osw", "--device gpu --precision single", "s", []),
    ("xw", "--device gpu", "w", ["x is passed over"])])
def test_a_platform_that_is_broken_or_unfit_is_passed_over(prismfem, platforms, options, chosen, warnings):
    summary = prismfem.solve(ROD, *options.split(), wrapper=among(platforms))
    assert summary["compute"]["device"] == chosen and summary["results"]["top"] == approx(0.5, rel=1e-5)
    assert len(summary["warnings"]) == len(warnings)
    assert all(part in warning for part, warning in zip(warnings, summary["warnings"]))


@pytest.mark.parametrize("platforms, device, cause", [
    ("b", "auto", '"platform b" is left out'), ("oc", "0", "too old"), ("osc", "gpu", "no double precision"),
    ("c", "gpu", "AMD GPU or APU rocm-opencl-icd"), ("xc", "gpu", "CL_DEVICE_NOT_AVAILABLE"),
    ("u", "gpu", "did not wait for a command to complete")])
def test_no_able_device_is_an_error_with_its_cause(prismfem, platforms, device, cause):
    assert cause in prismfem.refusal(ROD, "--device", device, status=3, wrapper=among(platforms))


def test_devices_lists_one_that_is_too_old_as_such(prismfem):
    listed = prismfem.json("devices", wrapper=among("boc"))["devices"]
    assert [(device["name"], device["usable"]) for device in listed] == [("o", False), ("c", True)]


@pytest.mark.parametrize("platform, group", [("w", "64"), ("n", "16")])
def test_groups_have_the_size_that_the_kernel_prefers(prismfem, platform, group):
    summary = prismfem.solve(ROD, "--assembly", "device", wrapper=among(platform))
    assert summary["results"]["top"] == approx(0.5, rel=1e-12)
    assert set((prismfem.folder / "groups.txt").read_text().split()) == {group}


def test_a_driver_that_gives_no_times_still_solves(prismfem):
    done = prismfem.run("solve", prismfem.problem(ROD), "--no-files", wrapper=among("t"))
    assert "does not time its commands" in done.stderr and "0 to 0.5" in done.stdout


RUSTICL = SYSTEM_DRIVERS / "rusticl.icd"


@pytest.mark.slow  # Mesa leaks, and the sanitizers would add nothing.
@pytest.mark.skipif(not RUSTICL.exists(), reason="no rusticl")
@pytest.mark.parametrize("memory, assembly", [("buffers", "host"), ("mapped", "host"), ("mapped", "device")])
def test_rusticl(prismfem, memory, assembly):
    """Its clFinish does not wait. The problem is integrated many times, and ends at u + u^2/2 = 3/2 on top.
    The matrix is in floats, and has a condition number of a few hundred."""
    source = ROD.replace('"1"/><source value="1"', '"1 + u"/><source value="3"')
    summary = prismfem.solve(source + '<time end="60" step="10" scheme="euler"/>', "--precision", "single",
                             "--memory", memory, "--assembly", assembly,
                             env={"OCL_ICD_VENDORS": str(RUSTICL), "RUSTICL_ENABLE": "llvmpipe"})
    assert "llvmpipe" in summary["compute"]["device"] and summary["results"]["top"] == approx(1, rel=1e-4)


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer keeps the signals for itself")
def test_a_damaged_kernel_cache_is_named(prismfem):
    cache = prismfem.folder / "kernels"
    settings = {"env": {"POCL_CACHE_DIR": str(cache)}}
    prismfem.solve(ROD, **settings)
    if not list(cache.rglob("*.so")):
        pytest.skip("the driver is not PoCL")
    for pattern, length in ("*.so", 0), ("*.so", 2000), ("program.bc", 0), ("program.bc", 2000):
        whole = {path: path.read_bytes() for path in cache.rglob(pattern)}
        for path in whole:
            os.truncate(path, length)
        done = prismfem.run("solve", prismfem.problem(ROD), "--no-files", status=None, **settings)
        is_named = done.returncode == 3 and f"delete the folder {cache}" in done.stderr
        assert is_named or "0 to 0.5" in done.stdout
        for path, content in whole.items():
            path.write_bytes(content)


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer has its own malloc")
@pytest.mark.parametrize("library, options, ranks", [
    ("libHYPRE", "-pc_type hypre", 1), ("libHYPRE", "-pc_type hypre", 2), ("libpetsc", "-pc_type ilu", 1)])
def test_a_solver_library_that_runs_out_of_memory(prismfem, library, options, ranks):
    source = ROD.replace('nz="8"', 'nz="200"')
    message = prismfem.refusal(source, "--", *options.split(), status=5, ranks=ranks,
                               wrapper=preloaded("starved_library", STARVED=library))
    assert "out of memory" in message and "MPI_ABORT" not in message


def test_a_launcher_of_another_mpi_is_refused(prismfem):
    """Each sets its own variables, which the other's library ignores."""
    is_open_mpi = "Open" in subprocess.check_output(["mpirun", "--version"], text=True)
    count = "PMI_SIZE" if is_open_mpi else "OMPI_COMM_WORLD_SIZE"
    message = prismfem.refusal(ROD, env={count: "4"})
    assert "another MPI" in message and "4 processes" in message and not list(prismfem.folder.glob("*.out"))


def test_the_checking_allocator_of_a_debug_petsc(prismfem):
    assert prismfem.solve(ROD, "--", "-malloc_debug")["results"]["top"] == approx(0.5)


@pytest.mark.slow
@pytest.mark.parametrize("kind",
                         ["PETSC_USE_REAL_DOUBLE\n#define PETSC_USE_COMPLEX", "PETSC_USE_REAL_SINGLE"])
def test_the_wrong_kind_of_petsc_is_refused_before_anything_is_built(tmp_path, kind):
    (tmp_path / "petscsys.h").write_text(f"#define {kind}\n#define PETSC_VERSION_LT(...) 0\n")
    done = subprocess.run(["make", "-C", ROOT, f"BUILD={tmp_path}", f"CPPFLAGS=-I{tmp_path}"],
                          capture_output=True, text=True, env={"PATH": "/usr/bin:/bin"})
    if "Cannot build" in done.stderr:
        pytest.skip("the libraries are not the system's")
    assert done.returncode != 0 and "real scalars in double precision" in done.stderr
    assert not list(tmp_path.rglob("*.o"))
