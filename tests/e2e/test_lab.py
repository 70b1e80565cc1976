"""The kernel lab and the list of devices."""
import csv
import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from itertools import product
from math import cosh, exp, log2, pi, tanh
from pathlib import Path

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
STORE = "c[row * n + column] = sum;"
CRASH = MATMUL.replace("c[row * n + column]", "((volatile global float *)(size_t)n)[column]")
FLOPS = {"integration": 4638 * 64, "matmul": 2 * 64**3, "convolution": 50 * 64**2}
BYTES = {"integration": 8 * 80 * 64, "matmul": 4 * 3 * 64**2, "convolution": 4 * (68**2 + 25 + 64**2)}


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
def test_every_rung_and_baseline_is_right(prismfem, lab):
    document = prismfem.json("lab", lab, *SMALL)
    rows = document["rows"]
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
        assert row["flops_per_byte"] == pytest.approx(FLOPS[lab] / BYTES[lab])
    loop, blas = document["baselines"]
    if lab == "integration":
        assert blas["status"] == "unsupported" and "Jacobian" in blas["reason"]
    else:
        assert b"sgemm_" in Path(blas["library"].split(" (")[0]).read_bytes()
    for baseline in [loop] if lab == "integration" else [loop, blas]:
        assert baseline["status"] == "ok" and 0 < baseline["timed_share"] <= 1
        assert baseline["gflops"] * baseline["seconds"] == pytest.approx(1e-9 * FLOPS[lab])
    folder = prismfem.folder / f"lab-{lab}.out"
    roofline = (folder / "lab-3.svg").read_text()
    assert all(f">{name}: " in roofline for name in [*LADDERS[lab], "C loop"])
    assert "The roofline" in (folder / "lab.html").read_text()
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
    assert "your kernel crashed" in score(prismfem, CRASH, status=1).stderr


def test_in_a_folder_each_fault_costs_only_its_own_row(prismfem):
    name = '<b>a, "b" & c.CL'
    for file, source in {name: MATMUL, "crash.cl": CRASH, "idle.cl": MATMUL.replace(STORE, ""),
                         "syntax.cl": MATMUL.replace("sum +=", "total +="),
                         "utf16.cl": MATMUL.encode("utf-16"), "notes.txt": "", "._hidden.cl": ""}.items():
        prismfem.write(f"=class/{file}", source)
    done = prismfem.run("lab", "matmul", *SMALL, "--json", "--kernel", "=class/", status=1)
    rows = rows_of(done)[3:]
    expected = [(name, "ok", ""), ("crash.cl", "crashed", "out of bounds"), ("idle.cl", "wrong", "c[0]"),
                ("syntax.cl", "refused", "syntax.cl:6:"), ("utf16.cl", "refused", "UTF-8")]
    assert [(row["kernel"], row["status"]) for row in rows] == [(f"=class/{a}", b) for a, b, _ in expected]
    assert all(part in row.get("reason", "") for row, (_, _, part) in zip(rows, expected))
    assert "4 of the kernels did not pass" in done.stderr
    allowed = json.loads(done.stdout)["ceiling"]["attainable_gflops"]
    assert rows[0]["ceiling_share"] == pytest.approx(rows[0]["gflops_alone"] / allowed)
    page = (prismfem.folder / "lab-matmul.out/lab.html").read_text()
    assert "&lt;b&gt;a" in page and "<b>" not in page and "syntax.cl:6:" in page
    with open(prismfem.folder / "lab-matmul.out/lab.csv") as table:
        lines = list(csv.DictReader(table))[3:]
    assert [(line["kernel"], line["status"]) for line in lines] == [("'" + row["kernel"], row["status"])
                                                                    for row in rows]


@pytest.mark.slow
def test_a_kernel_that_hangs_is_stopped_once_and_leaves_no_process(prismfem):
    endless = "while (row + column == 0 && *(volatile global const float *)a < 2);"
    prismfem.write("class/hang.cl", MATMUL.replace(STORE, endless + STORE))
    prismfem.write("class/later.cl", "")
    folder = prismfem.folder / "class"
    document = prismfem.json("lab", "matmul", *SMALL, "--size", "64,128", "--no-files", "--kernel", folder,
                             status=1, env={"PRISMFEM_KERNEL_SECONDS": "2"})
    for run, reason in zip(document["sweep"], ["a run may take 2 s", "stopped at size 64"]):
        assert [row["status"] for row in run["rows"]] == ["ok", "ok", "ok", "timeout", "refused"]
        assert reason in run["rows"][3]["reason"]
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            assert os.fsencode(folder) not in command.read_bytes()


@pytest.mark.slow
def test_a_kernel_may_print_and_its_groups_change_no_other_size_on_two_ranks(prismfem):
    talker = MATMUL.replace(STORE, 'if (row + column == 0) printf("n is %d", n);' + STORE)
    prismfem.write("class/odd.cl", "#define GROUP_X 24\n" + talker)
    prismfem.write("mine.cl", MATMUL)
    rows = prismfem.json("lab", "matmul", *SMALL, "--no-files", "--kernel", "class", "--kernel", "mine.cl",
                         ranks=2)["rows"]
    assert [(row["status"], row["size"]) for row in rows] == [("ok", size) for size in (64, 64, 64, 96, 64)]
    assert rows[3]["gflops_alone"] * rows[3]["alone_seconds"] == pytest.approx(2e-9 * 96**3)


def test_a_sweep_runs_each_size_once_in_order(prismfem):
    done = prismfem.run("lab", "matmul", *SMALL, "--size", "128,60,64", "--json")
    document = json.loads(done.stdout)
    assert [run["size"] for run in document["sweep"]] == [64, 128] and "only once" in done.stderr
    assert {**document["sweep"][-1], "sweep": document["sweep"]} == document
    for run in document["sweep"]:
        for row in run["rows"]:
            assert row["gflops_alone"] * row["alone_seconds"] == pytest.approx(2e-9 * run["size"]**3)
    chart = (prismfem.folder / "lab-matmul.out/lab-1.svg").read_text()
    assert "Speed against size" in chart and chart.count("<circle") == 2 * (3 + 2)
    with open(prismfem.folder / "lab-matmul.out/lab.csv") as table:
        assert [line["size"] for line in csv.DictReader(table)] == ["64"] * 3 + ["128"] * 3


@pytest.mark.parametrize("arguments, status, message", [
    (["sorting"], 2, "integration, matmul, convolution"),
    (["matmul", "--size", 1000000], 5, "smaller --size"),
    (["integration", "--size", 2000000000], 5, "smaller --size"),
    (["matmul", "--precision", "double"], 2, "single precision"),
    (["matmul", "--kernel", "absent.cl"], 2, "absent.cl"),
    (["matmul", "--kernel", "."], 2, "no .cl file"),
    (["matmul", "--size", "64,1000000"], 5, "smaller --size"),
    (["matmul", "--size", "64,,128"], 2, "whole number"),
    (["matmul", "--size", "1,024"], 2, "commas separate"),
    (["matmul", "--size", ",".join(["64"] * 17)], 2, "at most 16"),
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


@pytest.mark.slow
def test_the_teachers_model_answers_earn_their_marks(prismfem):
    page = (ROOT / "docs/tutorial/teacher.md").read_text()
    for text, title in re.findall(r'```xml\n(<problem [^>]*title="(\w+)".*?)```', page, re.S):
        prismfem.write(f"{title}.xml", text)
    coarse, fine, linear, quadratic, swinging, cured, chain = (
        prismfem.json(*shlex.split(command))
        for command in re.findall(r"^prismfem ((?:solve|converge) (?!graded).*)", page, re.M))
    r, last = -7 / 3, chain["rows"][-1]
    for found, exact in [(coarse["results"]["tip"], 1 / 31), (fine["results"]["tip"], 1 / cosh(2)),
                         (fine["results"]["heat"], 2 * tanh(2)),
                         (swinging["results"]["last"], 0.9 - (r**9 - 1) / (r**10 - 1)),
                         (cured["results"]["last"], 0.9 - (exp(45) - 1) / (exp(50) - 1)),
                         (last["results"]["daughter"], exp(-pi**2 / 10) * (1 - exp(-0.5)))]:
        assert f"{found:.4g}" == f"{exact:.4g}" and f" {exact:.4g}" in page
    assert last["orders"]["daughter"] == pytest.approx(2, abs=0.2)
    for p, sweep in enumerate([linear, quadratic], 1):
        before, after = (row["results"] for row in sweep["rows"][-2:])
        orders = [log2(before[norm] / after[norm]) for norm in ("l2", "h1")]
        assert orders == pytest.approx([p + 1, p], abs=0.2)
    kernel = re.search(r"```c\n(/\* Each work-item.*?)```", page, re.S)[1]
    assert rows_of(score(prismfem, kernel, lab="convolution"))[-1]["status"] == "ok"
