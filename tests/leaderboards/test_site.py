"""The site and the report, in Chromium. Set TEXBENCH_SCREENSHOTS to a folder to keep pictures of them."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import texbench
from tests.helpers import build_stripes, cli, stripes
from tests.results.records import HOSTILE, make_result, perfect_predictions
from texbench.leaderboards.adding import add_results
from texbench.leaderboards.folder import checked_boards
from texbench.reports.site.building import build_site
from texbench.reports.table import one_line
from texbench.results.entry import Credits

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
KTH = {
    "dataset": "kth-tips2-b",
    "protocol": "train3-test1",
    "dataset_command": "texbench build kth-tips2 --root DIR",
    "tests": perfect_predictions(11, 4, 18, "material_"),
}
RESULTS = [
    make_result("slow", 0.9, timings={"total": 100.0}, settings={"size": 500}, **KTH),
    make_result("quick", 0.7, timings={"total": 2.0}, **KTH),
    make_result("middling", 0.6, timings={"total": 9.0}, **KTH),
    make_result("warm", 0.8, cached=True, **KTH),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("pages")
    add_results(root / "boards", RESULTS, Credits(author="A name", code="https://example.org/code"))
    texts = dict.fromkeys(["dataset", "dataset_title", "protocol", "dataset_command"], HOSTILE)
    hostile = make_result(
        HOSTILE,
        tests=perfect_predictions(prefix=HOSTILE),
        settings={HOSTILE: HOSTILE},
        notes=[HOSTILE],
        dataset_tags=[HOSTILE],
        hardware={"cpu": HOSTILE},
        **texts,
    )
    add_results(
        root / "boards", [hostile], Credits(author=HOSTILE, note=HOSTILE, code='https://example.org/"><b>')
    )
    cli("leaderboard", "build", "--dir", root / "boards", "--out", root / "www" / "project")
    return root / "www" / "project"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=[*QUIET, "--no-first-run"])


class SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(params=["file", "server"])
def address(request, site):
    if request.param == "file":
        yield f"{site.as_uri()}/"
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SilentHandler, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}).start()
        yield f"http://127.0.0.1:{server.server_port}/project/"
        server.shutdown()


@pytest.fixture
def page_within(browser):
    """Opens pages that must ask for nothing outside an address, log no error, and open no dialog."""
    faults, context = [], browser.new_context()

    def open_page(address, width=1280):
        def guard(route):
            if route.request.url.startswith(address):
                route.continue_()
            else:
                faults.append(route.request.url)
                route.abort()

        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.route("**/*", guard)
        page.on("console", lambda message: faults.append(message.text))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(repr(fault)))
        return page

    yield open_page
    context.close()
    assert not faults


def fits(page, name):
    if folder := os.environ.get("TEXBENCH_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}-{page.viewport_size['width']}.png"), full_page=True)
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_reader_goes_from_the_index_to_a_sorted_board_and_a_result(page_within, address, site):
    page = page_within(address)
    page.goto(f"{address}index.html")
    page.get_by_role("link", name="kth-tips2-b").click()
    assert "consistent, not honest" in page.inner_text("body")
    assert "75.7%" in page.inner_text(".published")
    methods = page.locator(".ranking td:nth-child(2) a")
    assert methods.all_inner_texts() == ["slow", "warm", "quick", "middling"]
    for heading, order in [
        ("Time", ["quick", "middling", "slow", "warm"]),
        ("Time", ["slow", "middling", "quick", "warm"]),
        ("Method", ["middling", "quick", "slow", "warm"]),
        ("Accuracy", ["slow", "warm", "quick", "middling"]),
    ]:
        page.get_by_role("button", name=heading).click()
        assert methods.all_inner_texts() == order
    for link in page.locator(".downloads a").all():
        assert "middling" in (site / "kth-tips2-b_train3-test1" / link.get_attribute("href")).read_text(
            "utf-8"
        )

    assert page.locator(".dot.unbeaten").count() == 2
    dots = {dot.text_content(): dot.bounding_box() for dot in page.locator(".dot").all()}
    assert sorted(dots, key=lambda name: dots[name]["x"]) == ["quick", "middling", "slow size=500"]
    assert sorted(dots, key=lambda name: dots[name]["y"]) == ["slow size=500", "quick", "middling"]

    methods.first.click()
    text = page.inner_text("main")
    assert all(f"Accuracy by {name}" in text for name in ("class", "scale", "light"))
    assert "texbench build kth-tips2-b --root DIR" in text
    assert "texbench run slow --dataset kth-tips2-b --protocol train3-test1 --set size=500" in text
    frame = RESULTS[0].to_frame()
    expected = 100 * confusion_matrix(frame.label, frame.predicted, normalize="true")
    cells = [float(cell or 0) for cell in page.locator(".matrix tbody td").all_inner_texts()]
    assert np.abs(np.reshape(cells, expected.shape) - expected).max() <= 0.5


@pytest.mark.parametrize("width", [360, 1280])
def test_every_page_fits_the_screen_and_keeps_text_as_text(page_within, site, width):
    page, hostile_pages = page_within(site.as_uri(), width), 0
    for number, file in enumerate(sorted(site.rglob("*.html"))):
        page.goto(file.as_uri())
        assert fits(page, f"site-{number}"), file
        assert page.locator("img, [onerror], a b").count() == 0
        assert page.locator("script").count() == 1
        hostile_pages += one_line(HOSTILE) in page.inner_text("main")
        if page.locator(".ranking").count():
            assert page.locator(".ranking").evaluate(
                "t => t.parentNode.scrollWidth <= t.parentNode.clientWidth"
            )
    assert hostile_pages == 3


def test_building_again_removes_old_pages_and_spares_other_files(tmp_path):
    boards, out = tmp_path / "boards", tmp_path / "site"
    added = add_results(boards, [make_result("a"), make_result("b")], Credits())
    out.mkdir()
    (out / "index.html").write_text("mine")
    with pytest.raises(texbench.TexbenchError, match="not from an earlier build"):
        build_site(checked_boards(boards), out, "Boards")
    (out / "index.html").rename(out / "mine.html")
    build_site(checked_boards(boards), out, "Boards")
    added[0].file.unlink()
    build_site(checked_boards(boards), out, "Boards")
    pages = {file.name for file in out.rglob("*.html")}
    assert pages == {"index.html", "mine.html", f"{added[1].entry.row}.html"}
    assert (out / "mine.html").read_text() == "mine"


def test_many_classes_get_a_list_of_confusions_in_place_of_a_matrix(tmp_path):
    add_results(tmp_path / "boards", [make_result(tests=perfect_predictions(70, 2, 2))], Credits())
    build_site(checked_boards(tmp_path / "boards"), tmp_path / "site", "Boards")
    assert sum("The commonest confusions" in file.read_text() for file in tmp_path.rglob("*.html")) == 1


def test_a_report_shows_the_misclassified_images_and_the_methods_figures(page_within, tmp_path):
    data = build_stripes()
    # At the usual threshold, whether so few patches fire at all is down to luck.
    method = texbench.get_method("activepatch", size=2, patch_sizes=5, active=False, threshold=0.5)
    result = texbench.evaluate(method, data)
    wrong = {p.id for p in result.predictions if p.predicted != p.label}
    assert wrong
    result.save(tmp_path / "record.json")
    cli("report", tmp_path / "record.json", "--out", tmp_path / "report.html")
    page = page_within(tmp_path.as_uri(), 360)
    page.goto((tmp_path / "report.html").as_uri())
    assert {text.split("\n")[0] for text in page.locator(".mistake figcaption").all_inner_texts()} == wrong
    captions = " ".join(page.locator(".drawn figcaption").all_inner_texts())
    assert all(part in captions for part in ("The dictionary", "Where patches fire", "Reconstructions"))
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert fits(page, "report")

    build_stripes(images=5)
    assert "--dataset" in cli("report", tmp_path / "record.json", status=1).stderr


def test_active_patch_figures_show_the_dictionary_and_the_reconstruction():
    image = stripes(0, 0, size=40)
    patch = image[10:15, 10:15] / 255
    method = texbench.get_method("activepatch", patches=[patch]).fit([image])
    dictionary, _, _, rebuilt = method.figures([texbench.Sample(image)]).values()
    assert dictionary[::8, ::8, 0] == pytest.approx((patch - patch.min()) / np.ptp(patch), abs=1e-5)
    expected = np.clip(method.reconstruct(image), 0, 1)
    covered = ~np.isnan(expected)
    assert covered.any()
    assert rebuilt[::5, ::5][-40:, :, 1][covered] == pytest.approx(expected[covered])
