"""HTML and SVG as trees, so that no label can become markup."""

from __future__ import annotations

from xml.etree.ElementTree import Element, tostring


def tag(name: str, *content: Element | str, **attributes: object) -> Element:
    """Text comes before any element. `stroke_width` is stroke-width, and `class_` is class."""
    element = Element(
        name,
        {
            key.rstrip("_").replace("_", "-"): f"{v:.2f}" if isinstance(v, float) else str(v)
            for key, v in attributes.items()
        },
    )
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if not isinstance(part, str))
    return element


def rendered(element: Element) -> str:
    return tostring(element, "unicode", method="html")
