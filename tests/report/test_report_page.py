import os
import shutil
from dataclasses import replace

import pytest
from report_tasks import ROWS, model_of, small_task

from cpg.files import write_text
from cpg.learn.curriculum import Progress
from cpg.programs.copy.program import Template
from cpg_data.report.page import page
from cpg_data.report.tables import Comparison
from cpg_data.scoring.evaluate import evaluate
from cpg_data.scoring.paired import compare
from cpg_data.scoring.score import score
from cpg_data.training.recipe import Trained

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
SCRIPT = "<script>document.title='ran'</script><img/src=missing.png>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS.split())


@pytest.fixture
def opened(browser, tmp_path):
    """Open a report at phone width, and check what must hold of every one."""
    tab = browser.new_page(viewport={"width": 360, "height": 700})

    def open_report(*reports, seeds=False, paired=None):
        file, requests, messages = tmp_path / "report.html", [], []
        write_text(file, page(Comparison(list(reports), seeds, paired)))
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: messages.append(message.text))
        tab.on("pageerror", messages.append)
        tab.goto(file.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert (requests, messages) == ([file.as_uri()], [])
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert tab.locator("script, img").count() == 0
        assert file.stat().st_size < 300_000
        return tab

    yield open_report
    tab.close()


def test_a_models_page_shows_what_it_learned_and_from_what(tmp_path, opened):
    task, space = small_task(tmp_path)
    model = model_of(task)
    curve = [Progress(k, 1 + k // 500, 1 / k, k % 2, 1.0) for k in range(1, 1400)]
    tab = opened(evaluate(task, space, Trained(model, tmp_path, model.examples, curve)))
    assert tab.inner_text(".headline strong") == "100.0%"
    assert "x twice -> x x" in tab.inner_text("#programs")
    assert tab.locator(".grid .teaches").count() == len(model.programs)
    assert tab.text_content("#size").count("seen in training") == 2
    assert all(f"{k} word" in tab.text_content("#training") for k in (1, 2, 3))
    assert tab.locator("#errors").count() == 0


def test_errors_are_blamed_and_their_differences_marked(tmp_path, opened):
    task, space = small_task(tmp_path)
    model = model_of(task)
    tab = opened(
        evaluate(task, space, replace(model, programs={**model.programs, "slowly": Template((0,))}))
    )
    assert "wrong output: slowly" in tab.inner_text("summary")
    first = tab.locator(".mistake").first
    assert first.locator("ins").all_text_contents() == ["WAIT"]
    assert first.locator("del").all_text_contents() == [""]


def test_a_users_text_stays_text(tmp_path, opened):
    test = [(SCRIPT, SCRIPT, SCRIPT), ("walk", SCRIPT, "w" * 300), ("look " * 99, "x" * 999, "b")]
    settings = f'[categories]\nb = {{ group = "{SCRIPT}", description = "{SCRIPT}" }}'
    task, space = small_task(tmp_path, test, settings=settings)
    report = replace(score(task, space, ["a", SCRIPT + "!", "y" * 999]), system=SCRIPT)
    for reports in [report], [report, report]:
        tab = opened(*reports)
        assert tab.title() != "ran"
        assert all(SCRIPT in tab.inner_text(part) for part in ("header", "#phenomena", "#errors"))


def test_thousands_of_wrong_rows_make_a_small_page(tmp_path, opened):
    task, space = small_task(tmp_path, ROWS * 70)
    tab = opened(score(task, space, ["NO " * 200] * 21_000))
    assert "wrong output (21,000)" in tab.inner_text("#errors")


def test_seeds_have_a_mean_and_a_range(tmp_path, opened):
    task, space = small_task(tmp_path)
    runs = [score(task, space, [""] * n + [target for _, target in ROWS[n:]]) for n in (0, 60)]
    tab = opened(*runs, seeds=True)
    assert "90.0%\nmean, with SD 14.1, from 80.0 to 100.0" in tab.inner_text(".headline")


def test_a_paired_page_draws_each_difference_on_its_side_and_keeps_text_as_text(opened, tmp_path):
    rows = [(f"<script>{n}", "<img>", "<b>one" if n < 20 else "two") for n in range(40)]
    task, space = small_task(tmp_path, rows)
    a, b = ["<img>"] * 20 + ["<i>"] * 2 + ["<img>"] * 18, [None] * 20 + ["<img>"] * 20
    paired = compare(task, space, a, b)
    tab = opened(paired.a, paired.b, paired=paired)
    assert "A is better, by 45.0 points" in tab.inner_text(".verdict")
    assert "<b>one" in tab.inner_text(".paired")
    assert tab.locator("#difference .mistake").count() == 22
    dots = tab.eval_on_selector_all(".range i", "all => all.map(i => [i.style.left, i.className])")
    assert dots == [["72.5%", "clear"], ["100%", "clear"], ["45%", ""]]
