"""compare --merge, and the study whose files it joins."""
import csv
import json

import pytest

from support import INPUTS, Program

TWO_ROWS = ["--device", "cpu", "--memory", "mapped", "--repeat", "2", "--no-files"]


@pytest.fixture(scope="module")
def measured(tmp_path_factory, mesh_cache):
    """The text of one compare.json."""
    program = Program(tmp_path_factory.mktemp("measured"), mesh_cache)
    return program.run("compare", INPUTS / "cube.xml", "--set", "n=3", *TWO_ROWS, "--json").stdout


def changed(text, change):
    document = json.loads(text)
    change(document)
    return json.dumps(document)


def test_machines_share_a_table_only_for_the_same_work(prismfem, measured):
    prismfem.write("a.json", measured)
    other = changed(measured, lambda d: d["machine"].update(processor="=<b>APU</b>"))
    prismfem.write("b.json", other.replace("\n", "\r\n").encode("utf-16"))
    prismfem.run("compare", INPUTS / "cube.xml", "--vary", "n=3,4", *TWO_ROWS[:4], "--assembly", "host",
                 "--repeat", "1", "--out", "sweep")
    merged = prismfem.json("compare", "--merge", "a.json", "b.json", "sweep/compare.json", "a.json")
    assert [(row["machine"], row["group"]) for row in merged["rows"]] == [
        (1, 0), (1, 0), (2, 0), (2, 0), (3, 0), (3, 1)]
    assert merged["warnings"] == ["a.json adds nothing to the files before it"]
    page = (prismfem.folder / "merged.out/compare.html").read_text()
    assert "&lt;b&gt;APU" in page and "<b>" not in page
    with open(prismfem.folder / "merged.out/compare.csv") as table:
        assert [line["machine"] for line in csv.DictReader(table)] == list("112233")

    assert "would replace the input" in prismfem.run("compare", "--merge", "merged.out/compare.json",
                                                     status=2).stderr
    prismfem.write("c.json", changed(measured, lambda d: d["machine"].update(problem_hash="another")))
    again = prismfem.json("compare", "merged.out/compare.json", "c.json", "--merge", "--no-files")
    assert again["rows"][:6] == merged["rows"] and [row["group"] for row in again["rows"][6:]] == [2, 2]


@pytest.mark.parametrize("damage, cause", [
    (lambda text: text[:len(text) // 2], "b.json:"),
    (lambda text: "[1, 2]", "version"),
    (lambda text: changed(text, lambda d: d.pop("machine")), "machine.processor"),
    (lambda text: changed(text, lambda d: d.update(rows=[])), "0 rows"),
    (lambda text: changed(text, lambda d: d["rows"].append(7)), "status"),
    (lambda text: changed(text, lambda d: d["rows"][1]["end_to_end"].update(samples=["1", -1])), "samples"),
    (lambda text: changed(text, lambda d: d["rows"][1]["end_to_end"].update(median=1e-3)), "median"),
    (lambda text: changed(text, lambda d: d["rows"][0].update(agrees=False)), "wrong system")])
def test_a_damaged_file_is_refused_by_name(prismfem, measured, damage, cause):
    prismfem.write("a.json", measured)
    prismfem.write("b.json", damage(measured))
    said = prismfem.run("compare", "--merge", "a.json", "b.json", status=2).stderr
    assert said.startswith("b.json") and cause in said
    assert not (prismfem.folder / "merged.out").exists()


@pytest.mark.slow
def test_the_study_leaves_one_file_that_merges(prismfem):
    prismfem.run("study", "--device", "cpu", "--repeat", "1", "--set", "scale=1/12", "--size", "256")
    merged = prismfem.json("compare", "--merge", "study.out/study.json", "--no-files")
    steady, transient, sweep = merged["comparisons"]
    assert [lab["lab"] for lab in merged["labs"]] == ["integration"] and len(merged["machines"]) == 1
    assert len(steady["rows"]) == 8 and len({row["elements"] for row in sweep["rows"]}) == 4
    assert {(row["compute"]["solver"], row["steps"]) for row in transient["rows"]} == {("device", 20)}
    assert all(row["end_to_end"]["median"] > 0 for row in merged["rows"])
    assert "without mpirun" in prismfem.run("study", status=2, ranks=2).stderr
