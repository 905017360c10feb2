import re
import zipfile

import openpyxl
import pytest
from playwright.sync_api import expect

from bussie.outputs import zipped
from tests.browser.actions import button, choose, download, go, settle
from tests.support import drawn, encode, upload

SECTIONS = ("Clinical use", "Hospitals and subgroups", "Compare", "All figures", "The papers")


def section(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    settle(page)


def test_results_opens_on_its_figures_and_every_control_keeps_its_value(visit, server):
    page = visit(f"{server[0]}/results")
    expect(page.locator(".chart")).to_have_count(3)
    for part in [page.locator(".headline"), *page.locator(".chart").all()]:
        expect(part).to_be_in_viewport(ratio=1)
    before = [chart.text_content() for chart in page.locator(".chart").all()[:2]]
    choose(page, "Fold", "2")
    for chart, text in zip(page.locator(".chart").all(), before, strict=False):
        expect(chart).not_to_have_text(text)
    page.get_by_role("slider").press("Home")
    expect(page.get_by_text("Confusion matrix, at a risk over 0%")).to_be_visible()
    section(page, "The papers")
    expect(page.get_by_text("it does not show what the authors did")).to_be_visible()
    section(page, "Dashboard")
    name, figure = download(page, "SVG")
    assert name == "lesion-grouped-confusion-matrix.svg"
    assert re.search(b"Model lesion.*fold 2.*over 0%", figure.getvalue(), re.DOTALL)


@pytest.mark.parametrize("run", ["lesion", "vgg16", "grid"])
def test_every_section_of_results_draws(visit, server, run):
    page = visit(f"{server[0]}/results")
    choose(page, "Model or run", run)
    choose(page, "Protocol", "Another hospital")
    for name in SECTIONS:
        section(page, name)
        expect(page.locator(".chart").first).to_be_visible()
    section(page, "Training and audit")
    expect(page.locator("[data-testid=stException]")).to_have_count(0)


def test_a_batch_outlives_a_reload_and_a_bad_sheet_and_leads_to_the_export(visit, server):
    page = visit(f"{server[0]}/batch")
    scans = {"a.png": encode(drawn("benign")[0]), "=b.png": encode(drawn(seed=1)[0]), "c.png": b""}
    upload(page, {"scans.zip": zipped(scans)})
    upload(
        page,
        {"labels.csv": b"file;label;Dr A;Born\na;cancer;4c;1961-07\n=b;benign;2;1970-01\n"},
        nth=1,
    )
    page.get_by_label("Compare with columns").last.fill("dr a")
    page.keyboard.press("Enter")
    settle(page)
    button(page, "Read all").click()
    expect(page.get_by_text("Group by patient")).to_be_visible()
    page.reload()
    expect(page.get_by_text("2 read, 1 refused, 0 passed over")).to_be_visible()
    names = openpyxl.load_workbook(download(page, "Download xlsx")[1]).active["A"][1:]
    assert [(c.value, c.data_type) for c in names] == [
        (n, "s") for n in ("=b.png", "a.png", "c.png")
    ]

    upload(page, {"scans.zip": zipped(scans)})
    upload(page, {"labels.csv": b"file;label\na;1\n"}, nth=1)
    settle(page)
    button(page, "Read all").click()
    expect(page.get_by_role("alert")).to_contain_text("“Meaning of labels”")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    button(page, "Read again with").click()
    button(page, "vgg16").click()
    expect(page.get_by_text("(model: vgg16)")).to_be_visible()
    page.keyboard.press("Escape")

    button(page, "Show the figures").click()
    section(page, "Compare")
    expect(page.locator(".chart")).to_contain_text(re.compile("Dr A: AUC 1.*Batch 1: lesion"))
    export = zipfile.ZipFile(download(page, "Export for a paper")[1])
    assert "with Dr A (2 scans), Batch 1: lesion" in export.read("methods.txt").decode()
    assert [name for name in export.namelist() if b"1961-07" in export.read(name)] == []
    page.reload()
    expect(page.locator(".chart")).to_contain_text("Batch 1: lesion")
    section(page, "Worst errors")
    expect(page.locator("img[alt$='.png']").first).to_be_visible()

    go(page, "Batch")
    page.locator("[data-testid=stDataFrame]").first.click(position={"x": 15, "y": 60})
    expect(page.locator(".verdict")).to_contain_text("assumes that a lesion is present")
