"""The problems that the manual prints give what it says, and that is what mathematics gives."""
import re
import shlex
from math import exp, log, pi

import numpy
import pytest
from pytest import approx

from support import ROOT

pytestmark = pytest.mark.slow  # They only check numbers.

DOCS = ROOT / "docs"
LINE = '<mesh geometry="line"><box/></mesh>'


def wall():
    return {"far_face": 20 + 1000 * 0.2**2 / (2 * 2), "mean": 20 + 1000 * 0.2**2 / (3 * 2), "heat_out": 200}


def rod():
    a, b, per_length, radiation = 0.005, 0.01, 5 / (2 * pi * 0.02), 0.8 * 5.67e-8
    roots = numpy.roots([radiation, 0, 0, 25, -25 * 293 - radiation * 293**4 - per_length / b])
    surface = max(root.real for root in roots if root.imag == 0)
    return {"surface": surface, "centre": surface + per_length * (log(b / a) / 15 + 1e-3 / a + 1 / (2 * 2)),
            "loss": 5}


def aquifer():
    river, transmissivity = 0.001 * 1000 * 500 - 200, 20 * 10
    return {"to_river": river, "pumped": 50 * (1 - exp(-0.001 * 5000 / (0.25 * 2 * 10))),
            "divide": 50 + river / (2 * 500) + (0.001 * 1000**2 - 200 * 1000 / 500) / (2 * transmissivity)}


def as_printed(text):
    return approx(float(text), abs=0.5 * 10.0**-len(text.partition(".")[2]) if "." in text else 1e-5)


def follow(prismfem, page):
    """Saves the files that a page says to save, and gives the JSON of each of its commands."""
    for name, content in re.findall(r"^.*Save this.* as `(.+)`:\n\n```\w*\n((?s:.*?))^```", page, re.M):
        prismfem.write(name, content)
    lines = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)).splitlines()
    return [prismfem.json(*shlex.split(line)[1:]) for line in lines]


def check_table(page, summary, exact, tolerance):
    rows = re.findall(r"^\| `(\w+)` \| ([\d.]+) \| ([\d.]+) \|$", page, re.M)
    assert [row[0] for row in rows] == list(summary["results"]) and not summary["warnings"]
    for name, ours, theirs in rows:
        assert summary["results"][name] == as_printed(ours) and exact[name] == as_printed(theirs)
    assert summary["results"] == approx(exact, rel=tolerance)


def test_the_first_problem(prismfem):
    page = (DOCS / "start.md").read_text()
    check, solve, converge, hotter = follow(prismfem, page)
    assert not check["warnings"] and (prismfem.folder / "wall.out/report.html").is_file()
    check_table(page, solve, wall(), 1e-3)  # Ten cells lose f h^2 / (12 k) = 0.017 of the mean.
    assert converge["estimates"]["mean"] == approx(wall()["mean"], rel=1e-7)
    assert converge["rows"][-1]["orders"]["mean"] == approx(2, abs=1e-3)
    assert hotter["results"]["far_face"] == approx(45) and "now at 45 °C" in page


@pytest.mark.parametrize("name, exact, tolerance", [("heat", rod, 1e-6), ("groundwater", aquifer, 1e-4)])
def test_a_whole_problem(prismfem, name, exact, tolerance):
    page = (DOCS / f"{name}.md").read_text()
    check_table(page, *follow(prismfem, page), exact(), tolerance)


def test_the_enthalpy_of_ice(prismfem):
    """One step brings the heat that takes it from -10 to 10 degrees."""
    storage = re.search(r"<storage .*/>", (DOCS / "heat.md").read_text())[0]
    summary = prismfem.solve(f'''{LINE}<initial value="-10"/><time end="1" step="1"/>
      <material>{storage}<diffusivity value="2"/><source value="20*2e6 + 3.34e8"/></material>''')
    assert summary["solution"] == approx({"min": 10, "max": 10}, rel=1e-6)


@pytest.mark.parametrize("kind, far, gain", [("river", 12, -1), ("river", 2, 1), ("drain", 12, -2),
                                             ("drain", 2, 0)])
def test_rivers_and_drains(prismfem, kind, far, gain):
    """Aquifer and bed each have a resistance of 1, in series unless the head is below the bed or drain."""
    flux = re.search(rf'<flux on="{kind}".*?/>', (DOCS / "groundwater.md").read_text())[0]
    given = "".join(f'<parameter name="{name}" value="{value}"/>'
                    for name, value in {"leakance": 1, "stage": 10, "bed": 9, "level": 8}.items())
    summary = prismfem.solve(f'''{LINE}{given}<material><diffusivity value="1"/></material>
      <boundaries><fixed on="xmin" value="{far}"/>{flux.replace(kind, "xmax")}</boundaries>
      <results><flow name="lost" on="xmax"/></results>''')
    assert -summary["results"]["lost"] == approx(gain, abs=1e-7)


def test_links_to_headings_find_them():
    def prose(path):
        return re.sub(r"```.*?```", "", path.read_text(), flags=re.S)

    for page in ROOT / "README.md", *DOCS.rglob("*.md"):
        for name, anchor in re.findall(r"\]\(([\w./-]+\.md|)#([^)]+)\)", prose(page)):
            headings = re.findall(r"^#+ (.*)", prose(page.parent / name if name else page), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], \
                f"{page}: {name}#{anchor}"
