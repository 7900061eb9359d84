"""MathML as a person would type it on one line: `(x + 1)/2`, `sqrt(2)`, `x^2`."""

import re
from html import escape

from ishspark.formats.xml import Element, plain_name

_TIGHT = re.compile(r"[+−-]?\d+(\.\d+)?|[^\W\d_]+|[^\s]|\([^()]*\)")
_SPACED = set("=<>≤≥≠≈≡+±×·÷→⇒⇔∈∉⊂⊆∪∩-−")
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))
_SCRIPTS = {
    "msup": "^",
    "mover": "^",
    "msub": "_",
    "munder": "_",
    "msubsup": "_^",
    "munderover": "_^",
}
_PRESENTATION = re.compile(
    "math|none|m(i|n|o|s|text|space|row|frac|sqrt|root|style|padded|phantom|fenced|enclose|"
    "sub|sup|subsup|under|over|underover|multiscripts|prescripts|table|tr|labeledtr|td)"
)
_LOOKS = re.compile(
    "display(style)?|mathvariant|linethickness|bevelled|notation|open|close|separators?|fence|"
    "stretchy|accent(under)?|form|(column|row)(align|lines|span)|width|[lr]space|largeop"
)
_ENCLOSURES = {"top": "overline", "bottom": "underline", "radical": "sqrt", "longdiv": "longdiv"}


def portable(element: Element) -> str:
    """Presentation MathML with nothing that runs or links, or the empty text if it has other."""
    name = plain_name(element.tag)
    if name == "semantics" and len(element):
        return portable(element[0])
    children = [portable(child) for child in element]
    if not _PRESENTATION.fullmatch(name) or not all(children):
        return ""
    looks = [f' {n}="{escape(value)}"' for n, value in element.items() if _LOOKS.fullmatch(n)]
    space = ' xmlns="http://www.w3.org/1998/Math/MathML"' * (name == "math")
    inside = escape(" ".join((element.text or "").split())) + "".join(children)
    return f"<{name}{space}{''.join(looks)}>{inside}</{name}>"


def grouped(text: str) -> str:
    """In brackets, unless it is one number, name or sign."""
    return text if not text or _TIGHT.fullmatch(text) else f"({text})"


def linear(element: Element) -> str:
    name = plain_name(element.tag)
    if name in ("annotation", "annotationxml", "mphantom"):
        return ""
    parts = [linear(child) for child in element]
    if name == "semantics":
        return parts[0] if parts and parts[0] else "".join(element.itertext()).strip()
    if name == "mfrac" and re.fullmatch(r"0+\.?0*[a-z]*", element.get("linethickness", "")):
        return " choose ".join(map(grouped, parts))
    if name == "mmultiscripts" and parts:
        names = [plain_name(child.tag) for child in element]
        cut = names.index("mprescripts") if "mprescripts" in names else len(parts)
        before, after = (
            "".join("_^"[n % 2] + grouped(part) for n, part in enumerate(side) if part)
            for side in (parts[cut + 1 :], parts[1:cut])
        )
        return f"{before} {grouped(parts[0])}{after}".strip()
    if name == "mfrac" and len(parts) == 2:
        return f"{grouped(parts[0])}/{grouped(parts[1])}"
    if name == "mroot" and len(parts) == 2:
        return f"{grouped(parts[0])}^(1/{grouped(parts[1])})"
    if name in _SCRIPTS and len(parts) == len(_SCRIPTS[name]) + 1:
        scripts = zip(_SCRIPTS[name], parts[1:], strict=True)
        base = parts[0] if parts[0][:1] + parts[0][-1:] == "[]" else grouped(parts[0])
        return base + "".join(mark + grouped(part) for mark, part in scripts)
    if name == "mfenced":
        separator = element.get("separators", ",").strip()[:1] + " "
        return element.get("open", "(") + separator.join(parts) + element.get("close", ")")
    if name == "mtable":
        return f"[{'; '.join(parts)}]"
    if name in ("mtr", "mlabeledtr"):
        return ", ".join(parts)
    if name == "apply" and parts:  # Content MathML
        return f"{parts[0] or plain_name(element[0].tag)}({', '.join(parts[1:])})"
    own = " ".join((element.text or "").translate(_INVISIBLE).split())
    row = _row([own, *parts])
    if name == "menclose" and (word := _ENCLOSURES.get(element.get("notation", "longdiv"))):
        return f"{word}({row})"
    return f"sqrt({row})" if name == "msqrt" else row


def _row(parts: list[str]) -> str:
    text, previous = "", ""
    for part in filter(None, parts):
        is_sign = previous in _SPACED and (text == previous or text[-2:-1] in "([")
        spaced = part in _SPACED or previous in _SPACED or previous == ","
        # 2x and xy stay together, but sin x and x^2 y must not.
        words = previous[-1:].isalnum() or previous[-1:] == ")"
        simple = (len(previous) == 1 or previous.replace(".", "").isdigit()) and part[0].isalpha()
        apart = words and part[0].isalnum() and not (simple and not part[1:2].isalpha())
        if text and previous not in "([" and not is_sign and (spaced or apart):
            text += " "
        text, previous = text + part, part
    return text
