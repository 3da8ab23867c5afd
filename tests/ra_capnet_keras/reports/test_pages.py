"""The reports, in Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from ra_capnet_keras import evaluate
from tests.support import SAMPLE, read_jsonl, write_jsonl

pytestmark = pytest.mark.slow
MARKUP = (
    """<img src=x onerror="window.hacked=1"></p><script>window.hacked=1</script>&amp; {{7*7}}"""
)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ("headless", "disable-background-networking", "disable-component-update"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def shown(browser, selector):
    return [e.text for e in browser.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()]


def open_page(browser, folder):
    browser.get((folder / "report.html").as_uri())
    assert browser.execute_script("return window.hacked") is None
    assert browser.find_elements(By.CSS_SELECTOR, "img, [src], [href]") == []
    assert browser.get_log("browser") == []
    assert browser.find_element(By.CSS_SELECTOR, "figure polyline").size["width"] > 100


def test_the_evaluation_page(browser, command, model, model_folder, tmp_path):
    wrong = {"text": f"Oslo is the capital of Norway. {MARKUP}", "relation": MARKUP}
    wrong |= {"h": {"pos": [0, 4]}, "t": {"pos": [23, 29]}}
    missed = {"text": "Lima is a long way from Chad.", "relation": "borders"}
    missed |= {"h": {"pos": [0, 4]}, "t": {"pos": [24, 28]}}
    data = write_jsonl(tmp_path / "a.jsonl", [*read_jsonl(SAMPLE / "test.jsonl"), wrong, missed])
    assert (
        command("evaluate", "--model", model_folder, "--data", data, "--report", tmp_path)[0] == 0
    )
    open_page(browser, tmp_path)
    assert f"{evaluate(model, data).auc:.3f}" in shown(browser, "dd")
    assert set(shown(browser, "td:first-child")) == {*model.card.relations, MARKUP}
    assert len(shown(browser, "td svg")) == len(model.card.relations)
    assert missed["text"] in shown(browser, "section:last-of-type article p")

    browser.find_element(By.ID, "search").send_keys("OSLO <script>")
    assert set(shown(browser, "article p")) == {wrong["text"]}
    assert (set(shown(browser, "p .head")), set(shown(browser, "p .tail"))) == (
        {"Oslo"},
        {"Norway"},
    )


def test_the_extraction_page(browser, command, model_folder, tmp_path):
    texts = {MARKUP: f"Peru borders\nBolivia, {MARKUP}", "b": "Porto is a city in Portugal."}
    documents = [{"id": key, "text": text} for key, text in texts.items()]
    documents += [{"id": "c", "text": "Lyon is a city in France."}]
    (kb := tmp_path / "kb.csv").write_text(
        "head,relation,tail\nLyon,located_in,France\nPeru,NA,Bolivia\nPorto,NA,Portugal\n"
    )
    options = "--text", write_jsonl(tmp_path / "a.jsonl", documents), "--kb", kb, "--ner=none"
    assert command("extract", "--model", model_folder, *options, "--report", tmp_path)[0] == 0
    open_page(browser, tmp_path)
    assert set(shown(browser, "article p")) == {" ".join(text.split()) for text in texts.values()}
    words = browser.find_elements(By.CSS_SELECTOR, "article p span")
    assert len({word.value_of_css_property("background-color") for word in words}) > 2

    browser.find_element(By.ID, "search").send_keys("located_in")
    assert shown(browser, "article p") == [texts["b"]]
    assert shown(browser, "tbody td")[:4] == ["located_in", "2", "1", "1"]
