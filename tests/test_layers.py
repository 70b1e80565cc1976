"""The tree keeps the shape that docs/architecture.md describes, and the docs' links lead somewhere."""
import re

import pytest

from support import ROOT

CHAIN = ["common", "mesh", "integration", "assembly", "solver"]
MAY_INCLUDE = {folder: {*CHAIN[:i + 1], "kernels"} for i, folder in enumerate(CHAIN)}
MAY_INCLUDE["lab"] = {"common", "integration", "kernels", "lab"}
HOMES = {"libxml": ["app/input/"], "gmshc": ["mesh/"], "CL/": ["integration/opencl/"],
         "petsc": ["assembly/", "solver/"], "cairo": ["app/"], "jansson": ["app/"], "metis": ["mesh/"]}


def sources(folder):
    return sorted((ROOT / folder).rglob("*.[ch]"))


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_data_flows_one_way(folder):
    assert sources(folder)
    for path in sources(folder):
        included = set(re.findall(r'#include "(\w+)/', path.read_text()))
        assert included <= MAY_INCLUDE[folder], path


def test_each_library_has_one_home():
    for path in (path for folder in [*MAY_INCLUDE, "app"] for path in sources(folder)):
        for library, homes in HOMES.items():
            if f"#include <{library}" in path.read_text():
                assert str(path.relative_to(ROOT)).startswith(tuple(homes)), path


def test_links_in_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for target in re.findall(r"\]\((?!http|#)([^)#\s]+)", prose):
            assert (page.parent / target).exists(), f"{page}: {target}"
