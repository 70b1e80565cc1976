"""report.html says what was solved and shows the answer."""
import csv
import json
from html.parser import HTMLParser
from xml.sax.saxutils import quoteattr

import pytest

from pictures import pixel_centres, solution_figures


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.slices = [text for text in self.texts if text.startswith("u on ")]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def report(prismfem, source, **settings):
    prismfem.run("solve", prismfem.problem(source), **settings)
    return Page(prismfem.folder / "case.out" / "report.html")


def cube(value, more="", size=""):
    return f"""<mesh><box nx="6" ny="6" nz="6" {size}/></mesh><material><diffusivity value="0.25"/></material>
      <boundaries><fixed on="*" value="{value}"/></boundaries>{more}"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_page_is_small_and_complete(prismfem, ranks):
    page = report(prismfem, cube("a*x + y - (z - 1)", """<parameter name="a" value="1 + 2"/>
      <results><average name="mean" value="u"/><expect result="mean" value="2" tolerance="0.1"/>
      <expect result="mean" min="2.25"/></results>"""), status=1, ranks=ranks)
    assert (prismfem.folder / "case.out" / "report.html").stat().st_size < 400_000
    assert all(address.startswith("data:image/png;base64,") for address in page.addresses)
    for text in ["−∇·(K ∇u) = 0", "0.25", "3*x + y - (z - 1)", "1 + 2", "2 ± 0.1", "✗ FAILED", "≥ 2.25",
                 "✓ passed", "432 of type prism6", "Budget", "compile",
                 "1 of 2 expectations failed; see Results."]:
        assert text in page.texts
    assert len(page.slices) == 3


def test_a_flat_problem_gets_one_true_slice(prismfem):
    page = report(prismfem, cube("x + 100*z", size='z1="0.02"'))
    assert page.slices == ["u on y = 0.5 (z stretched 16.7 times)"]
    _, section, _ = solution_figures(prismfem.folder / "case.out" / "report.html")
    across, up = pixel_centres(section.images[0])
    assert abs(section.positions(section.images[0]) - (across + 2 * up) / 3).max() < 0.04


def test_requested_views_replace_the_chosen_ones(prismfem):
    page = report(prismfem, cube("x + y + z", """<output><report path="report.html"/>
      <slice path="a.png" x="0"/>
      <line path="a.csv" x0="0" y0="0" z0="0" x1="2" y1="1" z1="1"/></output>"""))
    assert page.slices == ["u on x = 0"]
    assert "u from (0, 0, 0) to (2, 1, 1)" in page.texts
    assert any("outside the mesh" in text for text in page.texts)


def test_names_stay_text(prismfem):
    name, title = "=é<script>&'a'", '</title><script>alert("x")</script>'
    prismfem.write("tet.msh", f"""$MeshFormat\n2.2 0 8\n$EndMeshFormat
$PhysicalNames\n2\n2 1 "{name}"\n3 2 "<script>"\n$EndPhysicalNames
$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$EndNodes
$Elements\n2\n1 2 2 1 1 1 2 3\n2 4 2 2 1 1 2 3 4\n$EndElements\n""")
    page = report(prismfem, prismfem.write("case.xml", f"""<problem version="1" title={quoteattr(title)}>
      <mesh><file path="tet.msh"/></mesh><time end="1" step="0.5"/>
      <material><diffusivity value="1"/></material>
      <boundaries><fixed on={quoteattr(name)} value="1"/></boundaries>
      <output><report path="report.html"/><msh path="a.msh"/></output></problem>"""))
    out = prismfem.folder / "case.out"
    assert "script" not in page.tags and {name, title, "<script>"} <= set(page.texts)
    assert json.loads((out / "summary.json").read_text())["title"] == title
    assert f'"{name}"'.encode() in (out / "a.msh").read_bytes()
    header = next(csv.reader((out / "budget.csv").read_text().splitlines()))
    assert any(name in heading for heading in header)
    assert not any(heading.startswith("=") for heading in header)
