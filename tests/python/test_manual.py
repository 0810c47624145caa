"""The docs are true. Examples that need a server run in that server's suite."""

import re

import pytest
from bench import chart

from support.manual import PAGES, ROOT, WALKTHROUGHS, examples, run_example, run_shell, run_walkthrough


@pytest.mark.parametrize("example", examples(), ids=str)
def test_an_example_runs(tmp_path, example):
    run_example(example, tmp_path)


@pytest.mark.parametrize("page", WALKTHROUGHS, ids=lambda page: page.name)
def test_a_walkthrough_prints_what_it_shows(tmp_path, page):
    run_walkthrough(page, tmp_path)


def test_the_demo_runs(tmp_path):
    assert "lisbon" in run_shell(f"'{ROOT}/examples/demo.sh'", tmp_path)


def test_the_chart_shows_its_table():
    assert chart.draw(chart.compared_rows(chart.PAGE.read_text())) == chart.PAGE.with_suffix(".svg").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []
