"""Figures and tables in a tiny book, which has the real one's settings and scripts.

Its photographs are made up, and its mirror is a folder on loopback.
"""

import base64
import io
import re
import subprocess
import sys

import nbformat
import numpy as np
import pytest
import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from playwright.sync_api import expect

from data_scripts import sets
from data_scripts.photos import locate
from lmvlib.study import page as book
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_image
from lmvlib.study.storage import BOOK, ROOT

PHONE = {"width": 390, "height": 800}
BIRD, SCENE = "birds/egret/egr001", "scenes/MITcoast/image_0001"
MASK = "voc2005/VOC2005_1/GTMasks/TUGraz_bike/bike_002"
SLOTS = [
    (BIRD, {}),
    (BIRD, {"alpha": 0.3}),
    (BIRD, {"crop": (50, 30, 40)}),
    (BIRD, {"crop": (5, 70, 40)}),  # over two edges
    (BIRD, {"veil": np.array([[0, 0.8]])}),
    (SCENE, {}),  # grey, and upright in a wide box
    (MASK, {}),
    (MASK, {"alpha": 0.3}),
]
# The book's other hooks would build a wheel.
HOOKS = """from tools.sphinx_hooks import drop_thebe
def setup(app): app.connect("html-page-context", drop_thebe)"""


def photographs():
    blocks = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
    bird = Image.fromarray(blocks).resize((120, 80), Image.Resampling.NEAREST)
    scene = bird.convert("L").transpose(Image.Transpose.ROTATE_90)
    return {BIRD: bird, SCENE: scene, MASK: bird.quantize(4).crop((0, 0, 120, 40))}


def draw(slots):
    figure, axes = book.subplots(2, 4)
    for ax, (name, options) in zip(axes.flat, slots):
        offer_photo(draw_image(ax, np.zeros((80, 120))), name, **options)
        ax.plot(60, 40, "o")
    return figure


def figure_cell():
    return cell(book.show, draw(SLOTS), "All kinds.", alt="Eight pictures.")


def player_cell():
    def frame(k):
        return draw(SLOTS[:k])  # the first has no photograph

    return cell(book.play, frame, [0, 1, 2], "step", "A player.", alt="Some pictures.")


def cell(function, *arguments, **options):
    shown = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(book, "display", shown.append)
        function(*arguments, **options)
    outputs = [
        new_output("display_data", {f"text/{type(o).__name__.lower()}": o.data})
        for o in shown
    ]
    return new_code_cell("pass", outputs=outputs, execution_count=1)


def write_pages(folder, patch):
    def write(name, *cells):
        cells = [new_markdown_cell(c) if isinstance(c, str) else c for c in cells]
        notebook = new_notebook(cells=[new_markdown_cell(f"# {name}"), *cells])
        nbformat.write(notebook, folder / f"{name}.ipynb")

    patch.setenv("LMV_DATA", str(folder / "nothing"))
    figure, player = figure_cell(), player_cell()
    wide = cell(book.table, [{f"run {k}": "83.3 ± 1.8" for k in range(7)}], "Wide.")
    narrow = "**Table.** Narrow.\n\n| a |\n|---|\n| `1 ± 2` [+0.4, +2.1] |"
    exercise = "```{exercise}\n:label: e\nWhy?\n```"
    start = "```{solution-start} e\n:class: dropdown\n```"
    solution = start, cell(book.show, draw([]), "Solved.", alt="Nothing."), narrow
    end = "```{solution-end}\n```"
    write("index", figure, narrow)
    write("without", figure, wide, exercise, *solution, end, "## More", player, narrow)
    patch.setenv("LMV_DATA", str(folder / "data"))
    write("with", figure_cell(), player_cell())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("book")


@pytest.fixture(scope="module")
def addresses(folder, serve):
    mirror = serve(folder / "mirror")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sets, "GITHUB", "mirror")
        for name, photo in photographs().items():
            data, path = locate(name)
            for file in folder / data.mirror(path), folder / "data" / data.name / path:
                file.parent.mkdir(parents=True, exist_ok=True)
                photo.save(file)
        write_pages(folder, patch)

    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    del config["bibtex_bibfiles"], config["sphinx"]["config"]["bibtex_reference_style"]
    config["execute"] = {"execute_notebooks": "off"}
    config["sphinx"]["config"]["html_static_path"] = [str(BOOK / "_static")]
    ours = "tools.numbering", "tools.photo_buttons", "tools.unbroken"
    assert set(ours) <= set(config["sphinx"]["local_extensions"])
    config["sphinx"]["local_extensions"] = dict.fromkeys([*ours, "hooks"], ".")
    (folder / "hooks.py").write_text(HOOKS)
    parts = [{"numbered": 1, "chapters": [{"file": n}]} for n in ("with", "without")]
    toc = {"format": "jb-book", "root": "index", "parts": parts}
    for name, settings in ("_config.yml", config), ("_toc.yml", toc):
        (folder / name).write_text(yaml.safe_dump(settings))
    build = f"""from data_scripts import sets; sets.GITHUB = {mirror[:-1]!r}
from jupyter_book.cli.main import main; main()"""
    command = [sys.executable, "-c", build, "build", folder, "-q"]
    subprocess.run(command, cwd=ROOT, check=True)
    return serve(folder / "_build" / "html"), mirror


@pytest.fixture
def parsed(folder, addresses):
    site = folder / "_build" / "html"
    return lambda name: BeautifulSoup((site / name).read_bytes(), "html.parser")


@pytest.fixture
def asked(page, addresses):
    """What the tab has asked of anyone but the book."""
    urls, own = [], (addresses[0], "blob:", "data:")
    page.on("request", lambda r: r.url.startswith(own) or urls.append(r.url))
    return urls


def pixels(source):
    content = io.BytesIO(base64.b64decode(source.split(",")[1]))
    return np.asarray(Image.open(content).convert("RGB"), float)


def on_screen(picture):
    copy = """async (picture) => {
      await picture.decode();
      const canvas = document.createElement('canvas');
      [canvas.width, canvas.height] = [picture.naturalWidth, picture.naturalHeight];
      canvas.getContext('2d').drawImage(picture, 0, 0);
      return canvas.toDataURL();
    }"""
    return pixels(picture.evaluate(copy))


def worst_difference(a, b):
    """Of the mean colours of blocks of 16 pixels square, which JPEG keeps."""
    rows, columns = a.shape[0] // 16, a.shape[1] // 16
    blocks = (a - b)[: 16 * rows, : 16 * columns].reshape(rows, 16, columns, 16, 3)
    return np.abs(blocks.mean((1, 3))).max()


def show_photographs(page, state="shown"):
    page.get_by_role("button", name="Show the photographs").first.click()
    expect(page.locator(f"p.photos[data-state={state}]")).to_have_count(2)


def test_captions_are_numbered_but_not_in_a_solution_or_on_the_root_page(parsed):
    def captions(name):
        found = parsed(name).select("figcaption, .table-caption")
        return [caption.text.strip() for caption in found]

    assert captions("index.html") == ["All kinds.", "Table. Narrow."]
    assert captions("without.html") == [
        "Fig. 2.1 All kinds.",
        "Table 2.1 Wide.",
        "Solved.",
        "Table. Narrow.",
        "Fig. 2.2 A player.",
        "Table 2.2 Narrow.",
    ]
    assert parsed("without.html").select_one("#fig-2-2 .book-player")
    assert "Narrow" in parsed("without.html").select_one("#table-2-2").text


def test_pasted_photographs_have_their_credit_and_no_button(parsed):
    figure, player = parsed("with.html").select("p.photos")
    assert all(locate(name)[0].credit in figure.text for name in (BIRD, SCENE, MASK))
    assert player.text == f"Photographs: {locate(BIRD)[0].credit}."
    assert not figure.button and not player.button


def test_the_browser_pastes_photographs_as_the_build_does(page, parsed, addresses):
    page.goto("without.html")
    line = page.locator("p.photos").first
    expect(line.get_by_role("button")).to_contain_text(addresses[1].split("/")[2])
    expect(line).to_contain_text(locate(SCENE)[0].credit)
    pictures = page.locator("img[data-overlay]").all()
    built = [pixels(p["src"]) for p in parsed("with.html").select("img[data-photos]")]
    assert len(pictures) == len(built) == 3
    assert worst_difference(on_screen(pictures[0]), built[0]) > 100
    show_photographs(page)
    for picture, expected in zip(pictures, built):
        assert worst_difference(on_screen(picture), expected) < 16


def test_nothing_is_fetched_unasked_and_the_choice_lasts_until_undone(page, asked):
    page.goto("without.html", wait_until="networkidle")
    picture = page.locator("img.book-figure").first
    ours = picture.get_attribute("src")
    assert asked == []
    show_photographs(page)
    assert len(asked) == 3  # each file once
    page.goto("index.html")
    expect(picture).to_have_attribute("src", re.compile("^blob:"))
    page.get_by_role("button", name="Hide the photographs").click()
    assert picture.get_attribute("src") == ours
    asked.clear()
    page.goto("without.html", wait_until="networkidle")
    assert asked == [] and picture.get_attribute("src") == ours


@pytest.mark.parametrize(
    "fault",
    [
        lambda route: route.abort(),
        lambda route: route.fulfill(status=404),
        lambda route: route.fulfill(body="not a picture"),
    ],
    ids=["offline", "missing", "garbled"],
)
def test_a_failure_is_one_sentence_and_leaves_our_figure(page, addresses, fault):
    page.goto("without.html")
    picture = page.locator("img.book-figure").first
    ours = picture.get_attribute("src")
    page.route(f"{addresses[1]}**/egr001.jpg", fault, times=1)
    show_photographs(page, "failed")
    host = addresses[1].split("/")[2]
    sentence = f"The photographs could not be loaded from {host}."
    expect(page.locator("p.photos [role=status]").first).to_have_text(sentence)
    assert picture.get_attribute("src") == ours
    show_photographs(page)  # a second try
    expect(page.locator("p.photos [role=status]").first).to_be_empty()
    page.errors[:] = [e for e in page.errors if "Failed to load resource" not in e]


def test_hiding_the_photographs_while_they_load_keeps_them_hidden(page, addresses):
    page.goto("index.html")
    page.evaluate("""() => {
      const make = URL.createObjectURL;
      URL.createObjectURL = (blob) => (window.composed = make(blob));
    }""")

    def hide_first(route):
        page.get_by_role("button", name="Hide the photographs").click()
        route.continue_()

    page.route(f"{addresses[1]}**/egr001.jpg", hide_first)
    page.get_by_role("button", name="Show the photographs").click()
    page.wait_for_function("window.composed")
    assert page.locator("img.book-figure").get_attribute("src").startswith("data:")


def test_a_figure_is_enlarged_and_panned_from_the_keyboard(page):
    page.set_viewport_size(PHONE)
    page.goto("without.html")
    show_photographs(page)
    button = page.locator("#fig-2-1").get_by_role("button", name="Enlarge")
    button.press("Enter")
    dialog = page.get_by_role("dialog", name="Fig. 2.1, enlarged")
    picture = dialog.locator("img")
    assert picture.get_attribute("src").startswith("blob:")
    dialog.get_by_role("button", name="Zoom").press("Enter")
    assert picture.bounding_box()["width"] == 910
    page.keyboard.press("ArrowRight")
    page.wait_for_function("document.querySelector('.enlarged .view').scrollLeft > 0")
    page.keyboard.press("Escape")
    expect(page.locator("#fig-2-1 img")).to_be_visible()
    expect(dialog).to_be_hidden()
    expect(button).to_be_focused()


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 400}], ids=str)
def test_an_enlarged_figure_fits_with_its_caption_and_closes_on_back(page, size):
    page.set_viewport_size(size)
    page.goto("index.html")
    page.goto("without.html")
    page.locator("#fig-2-1 img").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("img")).to_be_in_viewport(ratio=0.99)
    expect(dialog.get_by_text("All kinds.")).to_be_in_viewport(ratio=0.99)
    page.go_back()
    expect(page.locator("#fig-2-1 img")).to_be_visible()
    # Closing by the button leaves no step in the history.
    page.locator("#fig-2-1 img").click()
    dialog.get_by_role("button", name="Close").click()
    page.wait_for_function("!history.state?.enlarged")
    page.go_back()
    expect(page).to_have_url(re.compile("index.html$"))


def test_an_enlarged_player_plays_until_its_slider_is_moved(page):
    page.set_viewport_size(PHONE)
    page.clock.install()
    page.goto("without.html")
    page.clock.pause_at("2100-01-01")
    page.locator("#fig-2-2 img:visible").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("input")).to_be_in_viewport(ratio=1)
    dialog.get_by_role("button", name="Play").click()
    page.clock.run_for(700)
    expect(dialog.locator("output")).to_have_text("step 1")
    expect(dialog.get_by_role("button", name="Pause")).to_be_visible()
    dialog.locator("input").press("Home")
    page.clock.run_for(2000)
    expect(dialog.locator("output")).to_have_text("step 0")
    expect(dialog.get_by_role("button", name="Play")).to_be_visible()
    dialog.get_by_role("button", name="Close").click()
    expect(page.locator("#fig-2-2 .book-player")).to_be_visible()


def test_a_table_says_that_it_scrolls_and_keeps_each_result_whole(page):
    page.set_viewport_size(PHONE)
    page.goto("without.html")
    wide, *_, narrow = page.locator(".pst-scrollable-table-container").all()
    hint = "(box) => getComputedStyle(box, '::before').content"
    expect(wide).not_to_have_css("mask-image", "none")
    assert "Scroll" in wide.evaluate(hint) and narrow.evaluate(hint) == "none"
    result = wide.locator("td p").first
    line = result.evaluate("(p) => parseFloat(getComputedStyle(p).lineHeight)")
    assert result.bounding_box()["height"] < 1.5 * line
    assert narrow.locator("td").text_content() == "1 ± 2 [+0.4,\xa0+2.1]"
    wide.evaluate("(box) => box.scrollTo(box.scrollWidth, 0)")
    expect(wide).to_have_css("mask-image", "none")
    label = wide.locator("td").first.bounding_box()
    assert label["x"] == pytest.approx(wide.bounding_box()["x"], abs=2)
