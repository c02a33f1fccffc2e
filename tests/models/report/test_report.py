import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

import datagen
import models
from leaveout.models.report.page import write_report
from tests.datagen.made_up import described

HOSTILE = "<b>=1+1"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for angle in (0, 45):
        toy = datagen.generate(datagen.Toy(n=900, rotate=angle), folder / f"toy-{angle}")
        models.train_seeds("ide", toy, folder / "runs" / f"toy-{angle}", seeds=2)
    names = [f"{a} {b}" for a in (HOSTILE, "$x^$") for b in ("cube", "ball")] * 20
    vectors = np.random.default_rng(0).normal(size=(80, 2)).astype(np.float32)
    source = described(names, datagen.Recipe(leave_out=(f"{HOSTILE} cube",)), vector=vectors)
    models.train("ide-joint", datagen.generate(source, folder / "<i>mine"), folder / "runs" / "mine")
    return folder, write_report([folder / "runs"], folder / "report.html")


def test_the_tables_hold_the_runs_own_figures_and_name_their_data(work):
    folder, tables = work
    metrics = json.loads((folder / "runs" / "toy-45" / "metrics.json").read_text())
    mean, width = (tree["test_novel"]["accuracy_all"] for tree in (metrics, metrics["interval"]))
    assert re.search(rf"\| 45° +\| {mean:.3f} ±{width:.3f} \|", tables)
    page = Page((folder / "report.html").read_text())
    assert f"{mean:.3f} ±{width:.3f}" in page.text
    assert tables.count("(synthetic data)") == page.tags.count("table") == 4
    assert "the paper's accuracy" not in tables


def test_the_page_is_self_contained_and_users_text_stays_text(work):
    page = Page((work[0] / "report.html").read_text())
    assert all(link.startswith(("data:image/", "#")) for link in page.links)
    assert f'"{HOSTILE} cube"' in page.text and "<i>mine" in page.text
    assert not {"b", "i", "script"} & set(page.tags)
    for title in ("Accuracy against rotation", "Information gain", "Samples", "atom divergence"):
        assert title in page.text


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_browser_reads_the_page_as_we_do(work, tmp_path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", f"--user-data-dir={tmp_path}"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["chromium", *flags, "--dump-dom", (work[0] / "report.html").as_uri()]
    shown = Page(subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout)
    assert shown.tags == Page((work[0] / "report.html").read_text()).tags


def test_a_run_whose_data_is_gone_keeps_its_tables(work, tmp_path, capsys):
    shutil.copytree(work[0] / "runs" / "mine", tmp_path / "a" / "b" / "run")
    assert "ide-joint" in write_report([tmp_path / "a"], tmp_path / "report.html")
    assert "no audit and no pictures" in capsys.readouterr().err


def test_a_folder_without_runs_is_refused(cli, tmp_path):
    assert "there is no run in" in cli("models", "report", tmp_path, status=1).stderr
