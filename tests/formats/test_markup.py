import pytest

from ishspark.errors import InputError
from ishspark.formats.archives import Archive
from ishspark.formats.markup import read_html
from ishspark.formats.xml import MAX_DEPTH, parse_xml
from tests.support.formats import zipped


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>One&nbsp; <b>tw</b>o</p>\n<p>three<br>four</p>", "One two\nthree\nfour"),
        ("a < b &amp; c > d", "a < b & c > d"),
        ("<p>Shown<script>x()</script><style>p{}</style><!-- note --></p>", "Shown"),
        ("10<sup>-3</sup> of CO<sub>2</sub>, 2<sup>nd</sup>", "10^-3 of CO_2, 2nd"),
        (
            "<table><tr><td>a</td><td>b</td></tr><tr><td>1</td><td>2</td></tr></table>",
            "a | b\n1 | 2",
        ),
        ("<p>Run</p><pre>if x:\n    y</pre>", "Run\nif x:\n    y"),
        ('<img class="equation_image" data-equation-content="\\frac12" src="e">', "\\frac12"),
        (
            "<math><mfrac><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow>"
            "<msqrt><mn>2</mn></msqrt></mfrac></math>",
            "(x + 1)/(sqrt(2))",
        ),
        ("<math><mo>-</mo><msup><mi>x</mi><mn>2</mn></msup></math>", "-x^2"),
    ],
)
def test_markup_becomes_text(markup, text):
    assert read_html(markup).text == text


def test_pictures_and_recordings_are_listed():
    content = read_html('<img src="a.png"><audio><source src="b.ogg"></audio><a href="c.mp3">x</a>')
    assert list(dict.fromkeys(content.media)) == ["a.png", "b.ogg", "c.mp3"]


def test_xml_depth_is_limited():
    assert parse_xml(b"<a>" * MAX_DEPTH + b"</a>" * MAX_DEPTH).tag == "a"
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(InputError, match="more than 200 deep"):
            parse_xml(b"<a>" * depth + b"</a>" * depth)


def test_xml_loads_no_outside_entity(tmp_path):
    (tmp_path / "other.txt").write_text("not for the bank")
    document = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><a>&e;</a>'
    with pytest.raises(InputError, match="never loaded"):
        parse_xml(document.encode())
    assert parse_xml(b'<!DOCTYPE a SYSTEM "absent.dtd"><a>read</a>').text == "read"


def test_xml_entities_cannot_expand_without_bound():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(InputError, match="expand past the limit"):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e9;</a>'.encode())


def test_a_zip_that_understates_its_size_is_not_expanded():
    content = zipped({"a.xml": b" " * 100_000})
    archive = Archive(content.replace((100_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))
    with pytest.raises(InputError, match="damaged"):
        archive.verify()
