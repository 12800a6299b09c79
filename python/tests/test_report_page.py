"""The page of `gnd check --format html`, in headless Chromium."""

import json
import shutil
import subprocess

import pytest
from conftest import COMMAND

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
if CHROMIUM is None:
    pytest.skip("Chromium is not on PATH", allow_module_level=True)
playwright = pytest.importorskip("playwright.sync_api")

MODEL = """
version: 6
object_types: {item: Integer, label: String}
fact_types:
  labelled: item | label
  seen: item
rules:
  - seen($i) if labelled($i, _)
constraints:
  known_label: {for_each: ['labelled(_, $l)'], require: ['$l in ["ok", "new"]']}
operations:
  relabel:
    parameters: item label
    preconditions: {not_seven: ['$item != 7777']}
    effects:
      - set: labelled($item, $label)
"""

HOSTILE = "</td></table><script>document.title='owned'</script><img src=x onerror=alert(1)>&amp;"

CONTRAST = """element => {
  const context = new OffscreenCanvas(1, 1).getContext('2d');
  const luminance = colour => {
    context.fillStyle = colour;
    context.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data]
      .map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  let behind = element;
  while (getComputedStyle(behind).backgroundColor === 'rgba(0, 0, 0, 0)') {
    behind = behind.parentElement;
  }
  const ratio = luminance(getComputedStyle(element).color)
    / luminance(getComputedStyle(behind).backgroundColor);
  return Math.max(ratio, 1 / ratio);
}"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.set_default_timeout(120_000)
    yield page
    page.close()


def gnd(folder, *words, code):
    run = subprocess.run([COMMAND, *words], cwd=folder, capture_output=True, check=False)
    assert run.returncode == code, run.stderr.decode()
    return run.stdout


def state(folder, name, labels):
    rows = [{"item": item, "label": label} for item, label in enumerate(labels)]
    (folder / name).write_text(json.dumps({"facts": {"labelled": rows}}))


def report(folder, labels, *words, calls=None):
    """The address of the page for a check that fails."""
    (folder / "model.yaml").write_text(MODEL)
    state(folder, "state.json", labels)
    inputs = ["state.json"]
    if calls is not None:
        steps = [{"op": "relabel", "bindings": {"item": i, "label": label}} for i, label in calls]
        (folder / "calls.json").write_text(json.dumps(steps))
        (folder / "steps.json").write_bytes(gnd(folder, "pin", "model.yaml", "calls.json", code=0))
        inputs = ["--pre", "state.json", "--steps", "steps.json"]
    html = gnd(folder, "check", "model.yaml", *inputs, *words, "--format", "html", code=1)
    (folder / "report.html").write_bytes(html)
    return (folder / "report.html").as_uri()


def test_text_stays_text_and_nothing_else_is_loaded(page, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    address = report(tmp_path, [HOSTILE], calls=[(1, HOSTILE)])
    page.goto(address)
    assert requests == [address]
    assert page.title() == "Violated · gnd check"
    assert page.locator("script, img").count() == 0
    assert HOSTILE in page.locator("#finding-1 table").inner_text()
    assert HOSTILE in page.locator("#step-1 h3").inner_text()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1400])
def test_the_verdict_comes_first_and_all_is_legible(page, tmp_path, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(report(tmp_path, ["ok", "x" * 400], calls=[(0, "new"), (2, "y" * 400)]))
    assert page.locator("h1").inner_text() == "Violated"
    tops = [page.locator(part).bounding_box()["y"] for part in ("h1", "#findings", "#steps")]
    assert tops == sorted(tops)
    assert tops[0] < 100
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for element in page.locator("h1, h3, p, .badge, ins, del, small, th").all():
        assert element.evaluate(CONTRAST) >= 4.5


def test_a_walk_shows_what_each_step_changed_and_how_the_claim_differs(page, tmp_path):
    state(tmp_path, "post.json", ["new", "ok", "ok"])
    page.goto(report(tmp_path, ["ok"], "--post", "post.json", calls=[(0, "new"), (1, "ok")]))
    assert page.locator("#step-1 del").inner_text().endswith('labelled(item=0, label="ok")')
    assert page.locator("#step-1 ins").inner_text() == '+ labelled(item=0, label="new")'
    assert page.locator("#step-2 ins").last.inner_text() == "+ seen(item=1) derived"
    page.locator("#frame a").click()
    assert page.locator(":target td").all_inner_texts() == ["2", '"ok"']


def test_each_of_100_000_violations_is_a_few_clicks_away(page, tmp_path):
    page.goto(report(tmp_path, ["bad"] * 100_000, "--max-findings", "100000"))
    assert page.evaluate("document.documentElement.scrollHeight") < 1500
    for label in (
        "99990 more",
        "Rows 90001 to 100000",
        "Rows 99001 to 100000",
        "Rows 99901 to 100000",
    ):
        page.evaluate(
            "label => [...document.querySelectorAll('summary')]"
            ".find(it => it.textContent === label && it.checkVisibility()).click()",
            label,
        )
    last = "[...document.querySelectorAll('#finding-1 tr')].pop()"
    assert page.evaluate(f"{last}.checkVisibility() && {last}.cells[0].textContent") == "99999"


def test_a_finding_leads_to_its_step_among_10_000(page, tmp_path):
    page.goto(report(tmp_path, [], calls=[(item, "ok") for item in range(1, 10_001)]))
    assert page.evaluate("document.documentElement.scrollHeight") < 2500
    assert not page.locator("#step-7777").is_visible()
    page.locator("#finding-1 h3 a").click()
    playwright.expect(page.locator("#step-7777")).to_be_in_viewport()
