"""The page, in a real browser."""

import json
import re
from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import Select, WebDriverWait

import nonsep

pytestmark = pytest.mark.slow

POINTS = ".role-mark.mark-symbol path"


def opened(browser, run):
    """Open a run's report, and check that it draws with no error and no request."""
    browser.get("about:blank")
    browser.get_log("performance")
    page = nonsep.write_report(run).as_uri()
    browser.get(page)
    WebDriverWait(browser, 60).until(
        lambda _: browser.find_elements("css selector", "[data-drawn]") or errors(browser)
    )
    errors(browser)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = [e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")]
    assert [url for url in asked if not url.startswith(("data:", "chrome:"))] == [page]
    figures = browser.find_elements("tag name", "figure")
    assert all(figure.find_elements("css selector", ".role-mark > *") for figure in figures)
    return {figure.get_attribute("id"): figure for figure in figures}


def errors(browser):
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def pick(browser, figure, name, index):
    """Choose from a menu, and wait for the chart to change."""
    chart = figure.find_element("css selector", "svg.marks")
    before = chart.get_attribute("innerHTML")
    Select(figure.find_element("name", name)).select_by_index(index)
    WebDriverWait(browser, 20).until(lambda _: chart.get_attribute("innerHTML") != before)
    errors(browser)
    return chart.text


def test_hover_shows_a_name_as_text(browser, awkward, awkward_names):
    figure = opened(browser, awkward)["map"]
    point = figure.find_element("css selector", POINTS)
    browser.execute_script("arguments[0].parentNode.append(arguments[0])", point)  # On top.
    ActionChains(browser).scroll_to_element(point).move_to_element(point).perform()
    tip = WebDriverWait(browser, 20).until(
        lambda b: b.find_element("id", "vg-tooltip-element").text
    )
    assert awkward_names[0] in tip
    own = awkward.ideal_points.filter(session=1, model="nonseparable", member_id=0)
    shown = [float(number.replace("−", "-")) for number in re.findall(r"−?\d\.\d\d", tip)]
    assert shown == pytest.approx(own["mean", "lower", "upper"].to_numpy().ravel(), abs=0.006)
    assert browser.find_elements("xpath", "//b[text()='x'] | //i[contains(., 'Tory')]") == []


def test_pickers(browser, awkward, awkward_names):
    figures = opened(browser, awkward)
    assert "Session: 2" in pick(browser, figures["map"], "session", 1)
    pick(browser, figures["map"], "model", 1)
    assert len(figures["map"].find_elements("css selector", POINTS)) == 50
    pick(browser, figures["contours"], "session", 1)
    pick(browser, figures["angles"], "session", 1)

    names = [each.text for each in Select(figures["path"].find_element("name", "member")).options]
    assert awkward_names[0] in pick(
        browser, figures["path"], "member", names.index(awkward_names[0])
    )

    figure, votes = figures["cutting-line"], awkward.panel[2].votes
    pick(browser, figure, "session", 1)
    assert len(Select(figure.find_element("name", "roll_call")).options) == votes.shape[1]
    shown = pick(browser, figure, "roll_call", 5)
    cast, ringed = (
        len(layer.find_elements("tag name", "path"))
        for layer in figure.find_elements("css selector", ".role-mark.mark-symbol")
    )
    assert cast == (votes[:, 5] != 0).sum()
    assert f"Errors: {ringed}," in shown


@pytest.mark.parametrize(
    ("poled", "options", "present", "absent"),
    [
        ((1, 2), {}, "loo shifts", "path"),
        ((1,), {"dims": 1}, "cutting-line", "angles contours correlation"),
        ((), {}, "contours", "non-separability coefficients shifts"),
        ((1, 2, 3), {"dims": 3, "model": "nonseparable"}, "map-3 non-separability", "shifts"),
    ],
    ids=["one session", "one dimension", "no poles", "three dimensions"],
)
def test_every_kind_of_run(browser, legislature, poled, options, present, absent):
    weights = [[1, 0.3, 0], [0.3, 0.8, 0], [0, 0, 0.7]]
    dims = options.get("dims", 2)
    panel = legislature([row[:dims] for row in weights[:dims]], poled=poled)
    figures = opened(browser, nonsep.fit(replace(panel[1], label="Spring"), **options)).keys()
    assert {"map", "salience", *present.split()} <= figures
    assert figures.isdisjoint(absent.split())
    assert "classifies" in browser.find_element("id", "findings").text
