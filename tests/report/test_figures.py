"""Pictures and formulas, from a bank's files to the reports and the app."""

import base64
import io
import re
from random import Random

import pyarrow.parquet as pq
from PIL import Image, ImageDraw

from ishspark.formats.pictures import Pictures
from ishspark.report.images import are_alike, drawn
from ishspark.report.marking import Item, figures_of
from tests.support.formats import moodle_question, read, save
from tests.support.review import Person

HALF = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"


def diagram(seed, label="A", width=600, format="PNG"):
    random, picture = Random(seed), Image.new("RGB", (600, 400), "white")
    draw = ImageDraw.Draw(picture)
    for _ in range(8):
        draw.line([random.randrange(400) for _ in range(4)], "black", 3)
    draw.text((500, 180), label, "black", font_size=36)
    picture.resize((width, width * 2 // 3)).save(content := io.BytesIO(), format)
    return content.getvalue()


def shown(row, pictures=None):
    return str(Item({"id": "q"} | row, figures=figures_of(row, pictures)).marked(()))


def test_a_resized_picture_is_the_same_and_a_relabelled_one_is_not():
    for seed in range(5):
        original = drawn(diagram(seed))
        assert are_alike(original, drawn(diagram(seed, width=210, format="JPEG")))
        assert not are_alike(original, drawn(diagram(seed, "B")))
        assert not are_alike(original, drawn(diagram(seed + 1)))


def test_pictures_and_formulas_stand_where_they_were_typed(cli, tmp_path):
    def question(content):
        file = f'<file name="a.png" encoding="base64">{base64.b64encode(content).decode()}</file>'
        text = rf'<p>See <img src="@@PLUGINFILE@@/a.png"> and take {HALF} of \(x^2\).</p>'
        return moodle_question("essay", text, files=file)

    quiz = f"<quiz>{question(diagram(1))}{question(diagram(1, width=300))}</quiz>"
    assert cli("items", save(tmp_path, "b.xml", quiz), "--out", tmp_path / "items").status == 0
    assert pq.read_table(tmp_path / "items" / "same_pictures.parquet")["id"].to_pylist() == [
        "b.xml:1",
        "b.xml:2",
    ]
    page = (tmp_path / "items" / "report.html").read_text()
    assert re.search(r'See<img [^>]*"data:image/webp[^>]*> and take <math.*?<mfrac>.*?<msup>', page)
    # A result keeps its pictures for the next job.
    assert cli("enemies", tmp_path / "items", "--out", tmp_path / "enemies").status == 0
    assert "Both show the same picture" in (tmp_path / "enemies" / "report.html").read_text()
    workspace = ["--workspace", tmp_path / "workspace"]
    assert cli("sync", tmp_path / "b.xml", *workspace, "--out", tmp_path / "sync").status == 0
    assert cli("enemies", workspace[1], "--out", tmp_path / "kept").status == 0
    assert "data:image/webp" in (tmp_path / "kept" / "report.html").read_text()
    lead = Person.lead_of(tmp_path / "workspace")
    assert lead.get("/items/1").xpath("//img[@class='figure'] and //mfrac")
    assert "mfrac" not in lead.text("/items/1")
    assert b"data:image/webp" not in lead.app.test_client().get("/items/1").data
    assert cli("items", tmp_path / "b.xml", "--no-text", "--out", tmp_path / "bare").status == 0
    assert not (tmp_path / "bare" / "pictures").exists()


def test_a_picture_beside_the_bank_is_found_and_one_elsewhere_is_missing(tmp_path):
    save(tmp_path, "bank/img/a.png", diagram(1))
    save(tmp_path, "secret.png", diagram(2))
    bank = read(tmp_path, "bank/b.csv", "stem,image\nA?,img/a.png\nB?,../secret.png\nC?,c.png\n")
    assert "2 picture(s) are neither in the file nor in its folder" in bank.warnings


def test_nothing_active_reaches_a_page():
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" onload="x()"><script>x()</script><path/></svg>'
    pictures = Pictures({"a.svg": svg, "b.png": b"<html><script>x()</script>"})
    html = shown(
        {"stem": r"\(\href{javascript:x}{<b>}\) $5 or $6", "media": [*pictures.held]}, pictures
    )
    [inside] = re.findall(r"svg\+xml;base64,([^\"]+)", html)
    assert base64.b64decode(inside) == b'<svg xmlns="http://www.w3.org/2000/svg"><path/></svg>'
    assert "Cannot be shown: b.png" in html and "$5 or $6" in html
    assert not re.search("<script|<b>|href=", html)
