import numpy as np
import pytest
from browser.chromium import Browser
from optimize.models import Model
from toolbox.reported import (
    ITEMS,
    MARKUP,
    REPAIRED_SOURCE,
    SOURCE,
    full_of_markup,
    in_parts,
    residual,
    write_page,
)

TABS = ["time", "memory", "sources", "dataflow"]


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.problems() == []
    assert len(chromium.seen("Network.requestWillBeSent")) == 1, "the page itself, and nothing else"


@pytest.fixture(scope="module")
def small_page(tmp_path_factory):
    return write_page(residual(), tmp_path_factory.mktemp("small"))


def selected(browser):
    return browser.texts("#details h2")[0]


def test_the_graph_shows_state_and_skips_without_overlaps(browser, small_page):
    browser.open(small_page)
    names = ["previous frame", "input0", "scale", "add", "add", "add", "output0", "next frame"]
    assert browser.texts(".node .name") == names
    assert (len(browser.texts(".edge")), len(browser.texts(".edge.carried"))) == (8, 2)
    boxes = browser.each(".node .box", "node.getBoundingClientRect().toJSON()")
    points = "Array.from({length: 19}, (_, i) => node.getPointAtLength(node.getTotalLength() * (i + 1) / 20))"
    on_screen = f"{points}.map(point => point.matrixTransform(node.getScreenCTM())).map(p => [p.x, p.y])"
    for path in browser.each(".edge", on_screen):
        assert path[0][1] < path[-1][1]
        for x, y in path:
            assert not [b for b in boxes if b["left"] < x < b["right"] and b["top"] < y < b["bottom"]]
    assert browser.evaluate("document.documentElement.scrollWidth") == 1280


def test_a_click_shows_the_launch(browser, small_page):
    browser.open(small_page)
    browser.click(".node", 2)
    assert selected(browser) == "Launch 0"
    facts = dict(zip(browser.texts("#details dt"), browser.texts("#details dd"), strict=True))
    assert facts["Global size"] == str(ITEMS)
    assert "s · " in facts["Time"]
    assert "byfloat 2.5" in browser.texts("#details tr")
    assert browser.texts("#details mark") == ["scale"]
    assert "-DUNUSED=1" in browser.texts("#details code")


def test_times_and_a_reused_buffers_values(browser, small_page):
    browser.open(small_page)
    browser.click("#tab-time")
    assert sorted(browser.texts("#time table:first-of-type .link")) == ["add", "scale"]
    browser.click("#tab-memory")
    row = "#memory tr:nth-child(3)"
    assert browser.texts(f"{row} .link") == ["buffer 1"]
    browser.click(f"{row} .value", 1)
    assert selected(browser) == "Launch 2"


def test_the_keyboard_is_enough(browser, small_page):
    browser.open(small_page)
    browser.press("ArrowDown", "ArrowDown")
    assert selected(browser) == "Launch 0"
    browser.press("Escape")
    assert selected(browser) == "Summary"
    browser.press("/", *"add", "Enter")
    assert (selected(browser), browser.texts("#found")) == ("Launch 2", ["2 of 3"])
    assert len(browser.texts(".node.match")) == 3


def test_the_theme_follows_the_system_and_the_button(browser, small_page):
    browser.open(small_page, "dark")
    background = "getComputedStyle(document.body).backgroundColor"
    dark = browser.evaluate(background)
    browser.click("#theme")
    assert browser.evaluate(background) == "rgb(255, 255, 255)" != dark


def test_858_launches_fold_and_open(browser, tmp_path):
    browser.open(write_page(in_parts(286, 286, 286), tmp_path, "--no-run"))
    assert "has no times" in browser.texts("#notices")[0]
    assert (len(browser.texts(".node")), len(browser.texts(".edge"))) == (5, 4)
    browser.click(".node", 2)
    assert browser.texts(".chip text") == [str(number) for number in range(286, 572)]
    browser.click(".chip", 14)
    assert selected(browser) == "Launch 300"
    browser.click(".node", 2)
    assert browser.texts(".chip") == []
    browser.press("/", *"#857")
    assert browser.texts(".chip.selected text") == ["857"]


def test_10000_launches_that_do_not_fold(browser, tmp_path):
    """Nested skips, as in a U-Net, are the most work for the layout."""
    model = Model()
    model.append("programs", {"units": [{"kind": "il", "blob": model.file.add_blob(b"il")}]})
    values = [model.input(np.float32, 1)]
    for index in range(10_000):
        values.append(model.scratch(np.float32, 1))
        model.launch(f"kernel{index % 7}", 1, values[-1], values[-2], values[min(index, 10_000 - index)])
    model.output(values[-1])
    browser.open(write_page(model, tmp_path, "--no-run"))
    assert browser.evaluate("document.querySelectorAll('.node').length") == 10_002
    browser.click("#tab-memory")
    browser.click("#memory .link", 1)
    assert selected(browser) == "Launch 0"


def test_names_and_sources_are_text(browser, tmp_path):
    browser.open(write_page(full_of_markup(), tmp_path, "--no-run"))
    assert browser.texts("#details .link")[0] == MARKUP
    for tab in TABS:
        browser.click(f"#tab-{tab}")
    browser.click(".node", 1)
    assert browser.texts("#details .kernel") == [MARKUP]
    assert browser.texts("pre code") == [REPAIRED_SOURCE] * 2
    assert browser.texts("#notices p")[-1] == f"Warning: {MARKUP}"
    assert browser.evaluate("[document.images.length, document.scripts.length, 'injected' in window]") == [
        0,
        2,
        False,
    ]


def test_the_policy_forbids_loading(chromium, small_page):
    chromium.open(small_page)
    attempt = """new Promise(resolve => {
        document.onsecuritypolicyviolation = event => resolve(event.effectiveDirective);
        Object.assign(new Image(), {onerror: () => setTimeout(resolve, 5000), src: 'absent.png'});
    })"""
    assert (
        chromium.call("Runtime.evaluate", expression=attempt, awaitPromise=True)["result"]["value"]
        == "img-src"
    )


def test_a_folded_chain_keeps_its_values_apart(browser, tmp_path):
    model = Model(SOURCE)
    x = model.input(np.float32, ITEMS)
    for _ in range(4):
        model.launch("scale", ITEMS, x, x, np.float32(2))
    model.output(x)
    browser.open(write_page(model, tmp_path, "--no-run"))
    assert browser.texts(".node .name") == ["input0", "scale", "output0"]
    browser.click("#tab-memory")
    assert len(browser.texts(".value")) == 5
