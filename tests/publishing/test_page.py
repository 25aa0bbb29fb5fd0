"""The page, in a real browser."""

import json
import struct
from dataclasses import replace

import polars as pl
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

import nonsep

pytestmark = pytest.mark.slow

POINTS = ".role-mark.mark-symbol path"


def until(browser, condition):
    return WebDriverWait(browser, 30, 0.05).until(lambda _: condition())


def found(within, selector):
    return within.find_elements("css selector", selector)


def errors(browser):
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def opened(browser, run, address="", width=1000):
    """Open a run's report, and check that it starts with no error and no request."""
    size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get("about:blank")
    browser.get_log("performance")
    page = nonsep.write_report(run).as_uri()
    browser.get(page + address)
    until(browser, lambda: found(browser, "[data-ready]") or errors(browser))
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = [e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")]
    assert [url for url in asked if not url.startswith(("data:", "chrome:"))] == [page]


def drawn(browser, name):
    [figure] = until(browser, lambda: found(browser, f"figure#{name}"))
    browser.execute_script("arguments[0].scrollIntoView()", figure)
    until(browser, lambda: figure.get_attribute("data-drawn") or errors(browser))
    assert found(figure, ".role-mark > *")
    return figure


def all_drawn(browser):
    names = [figure.get_attribute("id") for figure in found(browser, "figure")]
    return {name: drawn(browser, name) for name in names}


def heading(browser):
    return browser.execute_script("return document.querySelector('#view h2')?.textContent")


def test_hover_shows_a_name_as_text(browser, awkward, awkward_names):
    opened(browser, awkward)
    point = found(drawn(browser, "map"), POINTS)[0]
    browser.execute_script("arguments[0].parentNode.append(arguments[0])", point)  # On top.
    ActionChains(browser).scroll_to_element(point).move_to_element(point).perform()
    tip = until(browser, lambda: browser.find_element("id", "vg-tooltip-element").text)
    assert awkward_names[0] in tip
    own = awkward.ideal_points.filter(session=1, model="nonseparable", member_id=0)
    assert all(f"{x:.2f}".replace("-", "−") in tip for x in [*own["mean"], *own["upper"]])


def test_search_by_keyboard_and_back(browser, awkward, awkward_names):
    opened(browser, awkward)
    ActionChains(browser).send_keys(Keys.TAB, Keys.TAB, "zoe 50").perform()
    until(browser, lambda: heading(browser) == "1 member")
    ActionChains(browser).send_keys(Keys.ENTER, Keys.ENTER).perform()
    until(browser, lambda: heading(browser) == awkward_names[2])
    assert browser.current_url.endswith("#member=p2")
    assert awkward_names[2] in drawn(browser, "path").text
    browser.back()
    until(browser, lambda: heading(browser) == "1 member")
    assert browser.find_element("name", "q").get_attribute("value") == "zoe 50"
    browser.back()
    until(browser, browser.find_element("id", "overview").is_displayed)
    errors(browser)


def test_hostile_names_stay_text(browser, awkward, awkward_names):
    for address in ("#q=x", "#member=p0", "#session=1&vote=5"):
        opened(browser, awkward, address)
        assert awkward_names[0] in browser.find_element("id", "view").text
        assert browser.find_elements("xpath", "//b[text()='x'] | //i[contains(., 'Tory')]") == []


def test_after_back_the_menus_agree_with_the_charts(browser, awkward):
    opened(browser, awkward)
    figure = drawn(browser, "map")
    menu, [chart] = Select(figure.find_element("name", "session")), found(figure, "svg")
    menu.select_by_index(1)
    until(browser, lambda: "Session: 2" in chart.text)
    browser.back()
    until(browser, lambda: "Session: 1" in chart.text)
    assert menu.first_selected_option.text == "1"
    browser.forward()
    browser.get("about:blank")
    browser.back()
    until(browser, lambda: found(browser, "[data-ready]"))
    figure = drawn(browser, "map")
    assert "Session: 2" in found(figure, "svg")[0].text
    assert Select(figure.find_element("name", "session")).first_selected_option.text == "2"


@pytest.mark.parametrize("name", ["spectrum", "map"])
def test_the_legend_has_the_parties_of_the_session_shown(browser, legislature, name):
    def with_rival(session, rival):
        party = pl.when(pl.col("member_id") < 30).then(pl.lit("Steady")).otherwise(pl.lit(rival))
        return replace(session, members=session.members.with_columns(party=party))

    def legend():
        return [each.text for each in found(figure, ".role-legend-label text")]

    panel = legislature(labels=(1, 2))
    panel = replace(panel, sessions=tuple(map(with_rival, panel, ["Old", "New"], strict=True)))
    opened(browser, nonsep.fit(panel, model="separable"))
    figure = drawn(browser, name)
    assert legend() == ["Steady", "Old"]
    Select(figure.find_element("name", "session")).select_by_index(1)
    until(browser, lambda: "Session: 2" in figure.text)
    assert legend() == ["Steady", "New"]
    errors(browser)


def test_a_roll_call_s_view(browser, awkward):
    session = awkward.panel[2]
    votes = session.votes[:, 5]
    opened(browser, awkward, f"#session=2&vote={session.roll_calls['roll_call_id'][5]}")
    figure = drawn(browser, "cutting-line")
    cast, ringed = (len(found(layer, "path")) for layer in found(figure, ".role-mark.mark-symbol"))
    assert cast == (votes != 0).sum()
    assert f"Errors: {ringed}," in figure.text
    assert found(browser, ".tally")[0].text == f"{sum(votes > 0)} for, {sum(votes < 0)} against"


def test_tables_sort_by_keyboard(browser, awkward):
    opened(browser, awkward)
    figure = drawn(browser, "spectrum")
    found(figure, "summary")[0].send_keys(Keys.ENTER)
    estimate = until(browser, lambda: found(figure, "th button"))[3]
    estimate.send_keys(Keys.ENTER, Keys.ENTER)
    shown = [cell.text.replace("−", "-") for cell in found(figure, "td:nth-child(4)")]
    means = awkward.spectrum.filter(session=1)["mean"].sort(descending=True)
    assert shown == [f"{mean:z.2f}" for mean in means]


def test_saving_by_keyboard(browser, awkward, tmp_path):
    opened(browser, awkward)
    allowed = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", allowed)
    for button, name in zip(
        found(drawn(browser, "map"), ".saving button"), ("map.svg", "map.png"), strict=True
    ):
        button.send_keys(Keys.ENTER)
        until(browser, (tmp_path / name).exists)
    assert "Session: 1" in (tmp_path / "map.svg").read_text("utf-8")
    assert struct.unpack(">I", (tmp_path / "map.png").read_bytes()[16:20])[0] > 2000


@pytest.mark.parametrize("address", ["", "#member=p9", "#session=1&vote=5"])
def test_nothing_is_cut_off_on_a_phone(browser, awkward, address):
    opened(browser, awkward, address, width=390)
    for figure in filter(lambda each: each.is_displayed(), found(browser, "figure")):
        [chart] = found(drawn(browser, figure.get_attribute("id")), "svg")
        assert chart.rect["x"] + chart.rect["width"] <= 390
        assert int(chart.get_attribute("width")) < 520  # So its text shrinks little.
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    ("poled", "options", "present", "absent"),
    [
        ((1, 2), {}, "loo shifts", "careers"),
        ((1,), {"dims": 1}, "spectrum", "angles contours correlation"),
        ((), {}, "contours", "non-separability coefficients shifts"),
        ((1, 2, 3), {"dims": 3, "model": "nonseparable"}, "map-3 non-separability", "shifts"),
    ],
    ids=["one session", "one dimension", "no poles", "three dimensions"],
)
def test_every_kind_of_run(browser, legislature, poled, options, present, absent):
    weights = [[1, 0.3, 0], [0.3, 0.8, 0], [0, 0, 0.7]]
    dims = options.get("dims", 2)
    panel = legislature([row[:dims] for row in weights[:dims]], poled=poled)
    opened(browser, nonsep.fit(replace(panel[1], label="Spring"), **options))
    figures = all_drawn(browser).keys()
    assert {"map", "salience", *present.split()} <= figures
    assert figures.isdisjoint(absent.split())
    assert "classifies" in browser.find_element("id", "findings").text
    browser.execute_script("location.hash = 'member=p3'")
    until(browser, lambda: heading(browser) == "Member 3")
    errors(browser)
