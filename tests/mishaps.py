"""Other drivers, failing calls and signals, for runs of the program."""
import subprocess
import time

from support import BUILD


def preloaded(shim, **variables):
    """A wrapper, so that the shim is loaded into the program and not into mpirun."""
    return ["env", f"LD_PRELOAD={BUILD / 'tests' / shim}.so",
            *(f"{name}={value}" for name, value in variables.items())]


def among(platforms):
    """tests/shims/other_drivers.c says what the letters stand for."""
    return preloaded("other_drivers", PLATFORMS=platforms, GROUP_LOG="groups.txt")


def with_shim(**variables):
    return preloaded("failing_opencl", **variables)


def opencl_calls(prismfem, *arguments, ranks=1):
    prismfem.run(*arguments, ranks=ranks, wrapper=with_shim(CALL_LOG="calls.txt"))
    return (prismfem.folder / "calls.txt").read_text().split()


def interrupt(prismfem, path, frame, how, *options):
    """Starts a run, and signals it at whatever it is doing just after it has written a frame."""
    run = subprocess.Popen([BUILD / "prismfem", "solve", path, *options], cwd=prismfem.folder,
                           env=prismfem.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                           text=True)
    while run.poll() is None and not (prismfem.folder / "case.out" / f"solution_{frame:04}.vtu").exists():
        time.sleep(0.001)
    run.send_signal(how)
    return *run.communicate(), run.returncode


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()
            if path.suffix in (".vtu", ".pvd", ".csv")}
