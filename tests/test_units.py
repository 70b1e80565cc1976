"""Runs the C unit tests. Those named *_ranks run on one, two and three MPI ranks.

`make units` also generates the schema, which is compared here with the one in the tree.
"""
import subprocess

import pytest

from support import BUILD, ROOT, launcher

NAMES = sorted(source.stem for source in (ROOT / "tests" / "unit").glob("test_*.c"))
RUNS = [(name, ranks) for name in NAMES for ranks in ((1, 2, 3) if name.endswith("_ranks") else (1,))]


@pytest.mark.parametrize("name, ranks", RUNS)
def test_unit(prismfem, name, ranks):
    environment = {**prismfem.environment, "PRISMFEM_ROOT": str(ROOT),
                   "PRISMFEM_GMSH": str(BUILD / "prismfem-gmsh")}
    done = subprocess.run([*launcher(ranks), str(BUILD / "tests" / "unit" / name)], cwd=prismfem.folder,
                          env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_schema_is_the_one_that_the_grammar_gives():
    kept, generated = ROOT / "docs" / "prismfem.xsd", BUILD / "prismfem.xsd"
    assert kept.read_text() == generated.read_text(), "run `make schema`"
