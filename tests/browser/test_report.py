"""The page of `lakedex report`, in a real Chromium."""

import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import lakedex

MARKUP = '"><img src=x><script>document.title="ran"</script>&amp;'


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking"]
    flags += ["disable-component-update", "disable-sync", "window-size=1280,2400"]
    flags += [f"user-data-dir={tmp_path_factory.mktemp('profile')}", *(["no-sandbox"] if os.geteuid() == 0 else [])]
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def show(browser, cli, tmp_path):
    """Opens a table's report, and gives the text of each section. It leaves a screenshot beside the page."""

    def open_report(table):
        cli("report", table, "--output", tmp_path / "report.html")
        browser.get((tmp_path / "report.html").as_uri())
        browser.save_screenshot(tmp_path / "report.png")
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        assert browser.execute_script("return document.documentElement.scrollWidth <= window.innerWidth")
        sections = browser.find_elements(By.TAG_NAME, "section")
        return dict(section.text.split("\n", 1) for section in sections)

    return open_report


def trips(ids, ts):
    days = [f"2026-01-0{i // 1000 + 1}" for i in ids]
    return pa.table({"id": list(ids), "ts": [ts] * len(days), "day": days, "fare": [i * 7 % 100 / 2 for i in ids]})


def test_a_hudi_table(show, path):
    lakedex.write(path, trips(range(4000), 1), key="id", precombine="ts", partition_by="day", table_type="mor")
    table = lakedex.open(path)
    table.create_index("by_fare", "fare")
    table.upsert(trips(range(0, 2000, 10), 2))
    table.compact()
    table.upsert(trips(range(3900, 5000), 3))
    before = sorted(path.rglob("*"))
    sections = show(path)
    assert sorted(path.rglob("*")) == before
    assert all(entry.instant in sections["Timeline"] for entry in table.history())
    assert all(group.file_id in sections["File groups"] for group in table.files())
    assert "2026-01-05" in sections["Partitions"]
    assert f"{100 * table.indexes()[0].coverage:.0f}%" in sections["Secondary indexes"]
    assert "compact" in sections["Upkeep that is due"]
    assert "index refresh" in sections["Upkeep that is due"]
    assert "id\nA value is in range of 1.0 of 5 files" in sections["Value ranges"]
    assert "fare\nA value is in range of 5.0 of 5 files" in sections["Value ranges"]


def test_markup_in_names_and_values_stays_text(show, browser, tmp_path):
    folder = tmp_path / "<b>bold" / "<i>part"
    folder.mkdir(parents=True)
    pq.write_table(pa.table({MARKUP: [MARKUP, "~</svg><u>"]}), folder / "<s>.parquet")
    lakedex.open(folder.parent).create_index("i", [MARKUP])
    sections = show(folder.parent)
    assert browser.title == "<b>bold"
    assert browser.find_elements(By.CSS_SELECTOR, "img, script, b, i, s, u") == []
    assert sections["Value ranges"].count(MARKUP) == 2
    assert "<i>part" in sections["Partitions"]
    assert MARKUP in sections["Secondary indexes"]


def test_a_table_without_rows(show, path):
    lakedex.write(path, trips(range(1), 1).slice(0, 0), key="id")
    assert show(path)["Upkeep that is due"] == "None."
