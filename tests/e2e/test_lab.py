"""The kernel lab and the list of devices."""
import csv
import json
import re
import shutil
import subprocess
from itertools import product

import pytest

from support import BUILD, ROOT

SMALL = ["--size", 64, "--repeat", 1, "--device", "cpu"]
LADDERS = {"integration": ["textbook", "hoisted", "coalesced", "vectors"],
           "matmul": ["naive", "tiled", "wide"],
           "convolution": ["naive", "tiled", "unrolled"]}
MATMUL = """kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
  int column = get_global_id(0), row = get_global_id(1);  // a comment

  /* another */
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
"""


def score(prismfem, source, *options, lab="matmul", status=0):
    prismfem.write("mine.cl", source)
    return prismfem.run("lab", lab, *SMALL, "--no-files", "--json", "--kernel", "mine.cl", *options,
                        status=status)


def rows_of(done):
    return json.loads(done.stdout)["rows"]


def test_devices_agree_in_text_and_json(prismfem):
    listing = prismfem.json("devices")
    text = prismfem.run("devices").stdout
    assert listing["version"] == 1
    assert "cpu" in [device["type"] for device in listing["devices"]]
    for index, device in enumerate(listing["devices"]):
        assert device["index"] == index and device["name"].strip() in text
        assert device["compute_units"] > 0 and device["memory_bytes"] > 0
        assert set(device["svm"]) <= {"coarse", "fine"}


@pytest.mark.parametrize("command", [["devices"], ["lab", "matmul"]])
def test_no_driver_names_the_package(prismfem, tmp_path, command):
    (tmp_path / "vendors").mkdir()
    nothing = {"OCL_ICD_VENDORS": str(tmp_path / "vendors"), "OCL_ICD_FILENAMES": ""}
    assert "pocl-opencl-icd" in prismfem.run(*command, status=3, env=nothing).stderr


@pytest.mark.parametrize("lab", LADDERS)
def test_every_rung_is_right(prismfem, lab):
    rows = prismfem.json("lab", lab, *SMALL)["rows"]
    memories = ["buffers", "svm-coarse", "svm-fine"] if lab == "integration" else ["buffers"]
    assert [(row["kernel"], row["memory"]) for row in rows] == list(product(LADDERS[lab], memories))
    for row in rows:
        if row["status"] == "unsupported" and row["memory"] != "buffers":
            assert row["memory"] in row["reason"]
            continue
        assert row["status"] == "ok"
        phases = row["upload_seconds"] + row["kernel_seconds"] + row["download_seconds"]
        assert row["total_seconds"] == pytest.approx(phases)
        assert row["gflops_alone"] > 0 and row["ceiling_share"] > 0
    folder = prismfem.folder / f"lab-{lab}.out"
    assert "<svg" in (folder / "lab.html").read_text()
    with open(folder / "lab.csv") as table:
        assert [line["kernel"] for line in csv.DictReader(table)] == [row["kernel"] for row in rows]


def test_integration_prints_the_published_figures_once_on_two_ranks(prismfem):
    text = prismfem.run("lab", "integration", *SMALL, "--no-files", ranks=2).stdout
    for line in "GPU half +about 30% +25.41% +3.55%", "CPU half +about 30% +29.50% +12.18%", "ours: vectors":
        assert len(re.findall(line, text)) == 1, text
    assert not list(prismfem.folder.glob("*.out"))


def test_a_copy_of_a_rung_in_single_precision_and_mapped_memory(prismfem):
    source = (ROOT / "lab/integration/4-vectors.cl").read_text()
    rows = rows_of(score(prismfem, source, "--precision", "single", "--memory", "mapped", lab="integration"))
    assert [(row["memory"], row["status"]) for row in rows] == [("mapped", "ok")] * 5


def test_the_plainest_kernel_is_right(prismfem):
    row = rows_of(score(prismfem, "\ufeff" + MATMUL.replace("\n", "\r\n")))[-1]
    assert (row["kernel"], row["status"], row["lines"]) == ("mine.cl", "ok", 6)
    assert row["gflops_alone"] * row["alone_seconds"] == pytest.approx(2e-9 * 64**3)


def test_each_of_several_kernels_gets_its_own_verdict(prismfem):
    """The second writes nothing, and must get no credit for what the first left in the output."""
    prismfem.write("idle.cl", MATMUL.replace("c[row * n + column] = sum;", ""))
    rows = rows_of(score(prismfem, MATMUL, "--kernel", "idle.cl", status=1))
    assert [(row["kernel"], row["status"]) for row in rows[3:]] == [("mine.cl", "ok"), ("idle.cl", "wrong")]


def test_the_papers_table_and_overhead(prismfem):
    document = prismfem.json("lab", "integration", "--size", "512", "--repeat", "4", "--no-files")
    device = next(one for one in document["machine"]["devices"] if one["name"] == document["device"])
    assert document["setting"] == {
        "compute_units": device["compute_units"], "global_memory_bytes": device["memory_bytes"],
        "local_memory_bytes": device["local_memory_bytes"], "elements": 512}
    buffers, svm = document["rows"][0], document["rows"][2]
    assert (svm["work_groups"], svm["group_size"], svm["threads"]) == (8, 64, 512)
    assert svm["paper_overhead"] == pytest.approx(svm["total_seconds"] / buffers["kernel_seconds"] - 1)
    assert len(svm["total"]["samples"]) == 4 and buffers["gain"] is None
    assert svm["gain"]["low"] <= svm["gain"]["share"] <= svm["gain"]["high"]


def test_the_example_in_the_manual_is_right(prismfem):
    example = re.search(r"```c\n(/\* mine\.cl.*?)```", (ROOT / "docs/lab.md").read_text(), re.S)[1]
    assert rows_of(score(prismfem, example))[-1]["status"] == "ok"


def test_the_size_is_rounded_to_whole_groups(prismfem):
    done = score(prismfem, "#define GROUP_X (2 * 12)\n#define GROUP_Y 2\n" + MATMUL)
    assert json.loads(done.stdout)["size"] == 192 and "rounded up to 192" in done.stderr


@pytest.mark.parametrize("change, entry", [
    ("c[row * n + column] = sum + (row >= 3 && column == 5);", "c[197] (row 3, column 5)"),
    ("if (row + column < 2 * n - 2) c[row * n + column] = sum;", "c[4095] (row 63, column 63) is nan"),
    ("", "c[0] (row 0, column 0) is nan"),
], ids=["wrong", "unfinished", "lazy"])
def test_a_wrong_kernel_is_caught(prismfem, change, entry):
    done = score(prismfem, MATMUL.replace("c[row * n + column] = sum;", change), status=1)
    rows = rows_of(done)
    assert [row["status"] for row in rows] == ["ok", "ok", "ok", "wrong"]
    assert entry in rows[-1]["reason"] and entry in done.stderr
    assert "gflops_alone" not in rows[-1]


@pytest.mark.parametrize("source, message", [
    (MATMUL.replace("sum +=", "total +="), "mine.cl:6:"),
    (MATMUL.replace("matmul", "product"), "kernel void matmul(int n,"),
    (MATMUL.replace("int n,", "int n, int m,"), "kernel void matmul(int n,"),
    (MATMUL.replace("global const float *a", "int a").replace("a[row * n + k]", "a"), "other arguments"),
    ("#define WORK_X 0\n" + MATMUL, "WORK_X is 0"),
    ("#define GROUP_X 1024\n#define GROUP_Y 1024\n" + MATMUL, "groups of 1048576 work-items"),
], ids=["syntax", "name", "arguments", "types", "declaration", "group"])
def test_a_kernel_that_cannot_run_is_bad_input(prismfem, source, message):
    assert message in score(prismfem, source, status=2).stderr


def test_a_crash_gets_a_message(prismfem):
    source = MATMUL.replace("c[row * n + column]", "((volatile global float *)(size_t)n)[column]")
    assert "your kernel crashed" in score(prismfem, source, status=1).stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["sorting"], 2, "integration, matmul, convolution"),
    (["matmul", "--size", 1000000], 5, "smaller --size"),
    (["integration", "--size", 2000000000], 5, "smaller --size"),
    (["matmul", "--precision", "double"], 2, "single precision"),
    (["matmul", "--kernel", "absent.cl"], 2, "absent.cl"),
    (["matmul", "--device", "abacus"], 3, "abacus"),
])
def test_refusals(prismfem, arguments, status, message):
    assert message in prismfem.run("lab", *arguments, status=status).stderr


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
@pytest.mark.parametrize("lab", LADDERS)
def test_no_rung_has_a_race_or_a_stray_access(prismfem, lab):
    log = prismfem.folder / "oclgrind.log"
    command = ["oclgrind", "--data-races", "--log", log, BUILD / "prismfem", "lab", lab, "--size", "64",
               "--repeat", "1", "--memory", "buffers", "--no-files"]
    options = prismfem.environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0:detect_leaks=0"
    subprocess.run(command, env={**prismfem.environment, "ASAN_OPTIONS": options}, check=True, timeout=600)
    assert not log.exists() or log.read_text() == ""
