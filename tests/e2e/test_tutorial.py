"""The tutorial's commands run, and what it and the reference of commands name exists."""
import re
import shlex

import pytest

from support import INPUTS, ROOT

pytestmark = pytest.mark.slow  # Other tests take the same commands through the sanitizers.

PAGES = sorted((ROOT / "docs" / "tutorial").glob("*.md"))
REFERENCE = ROOT / "docs" / "commands.md"
SOURCE_FOLDERS = "app", "assembly", "common", "integration", "lab", "mesh", "solver"


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return [shlex.split(line) for block in blocks for line in block.splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_runs(prismfem, page):
    (prismfem.folder / "inputs").symlink_to(INPUTS)
    assert commands(page)
    for program, *arguments in commands(page):
        if program == "cat":
            assert all((prismfem.folder / name).read_text() for name in arguments)
        else:
            assert program == "prismfem" and prismfem.run(*arguments).stdout
    for name in re.findall(r"`([\w-]+\.out[\w./]*)`", page.read_text()):
        assert (prismfem.folder / name).exists()


@pytest.mark.parametrize("path", sorted(INPUTS.glob("tutorial/*.xml")), ids=lambda path: path.stem)
def test_every_input_meets_its_expectations(prismfem, path):
    assert prismfem.solve(path)["checks"]


@pytest.mark.parametrize("page", [*PAGES, REFERENCE], ids=lambda page: page.stem)
def test_every_path_exists(page):
    text = page.read_text()
    for path in re.findall(rf"\b(?:{'|'.join(SOURCE_FOLDERS)}|inputs|kernels)/[\w./-]*\w", text):
        assert (ROOT / path).exists(), path
    for link in re.findall(r"\]\(([\w./-]+)", text):
        assert (page.parent / link).exists(), link


def test_the_reference_has_every_option_and_variable(prismfem):
    sources = "".join(path.read_text() for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*.c"))
    names = re.findall(r'"(PRISMFEM_\w+)"', sources)
    names += re.findall(r"--[a-z-]+", prismfem.run("--help").stdout)
    assert [name for name in names if f"`{name}" not in REFERENCE.read_text()] == []
