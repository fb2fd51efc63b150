"""Make a stored section inert. A run directory can come from anyone, so its HTML is untrusted."""

from functools import cache

lazy import nh3

_HTML_TAGS = "address main meter progress section tfoot"  # in addition to nh3's defaults
_SVG_TAGS = """
    circle clipPath defs desc ellipse g image line linearGradient marker mask path pattern polygon
    polyline radialGradient rect stop svg symbol text title tspan use
"""
_ATTRIBUTES = """
    align aria-hidden aria-label aria-labelledby border class dir hidden id lang max min open role
    style title value
    clipPathUnits cx cy d dx dy fx fy gradientTransform gradientUnits height href markerHeight
    markerUnits markerWidth offset orient patternTransform patternUnits points preserveAspectRatio
    r refX refY rx ry transform viewBox width x x1 x2 y y1 y2
"""
# Allowed both in `style` and as SVG attributes.
_PAINT_PROPERTIES = """
    clip-path clip-rule color dominant-baseline fill fill-opacity fill-rule font-family font-size
    font-style font-weight marker-end marker-mid marker-start mask opacity shape-rendering
    stop-color stop-opacity stroke stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin
    stroke-miterlimit stroke-opacity stroke-width text-anchor
"""
# No `position`, `margin` or `transform`, with which a section could cover the rest of the page.
_LAYOUT_PROPERTIES = """
    align-items background background-color border border-bottom border-collapse border-left
    border-radius border-right border-top display flex flex-direction flex-wrap font gap
    grid-template-columns height justify-content line-height max-height max-width min-width overflow
    padding padding-bottom padding-left padding-right padding-top text-align text-decoration
    vertical-align white-space width
"""


def sanitize_html(html: str) -> str:
    """Keep text, tables, images and static SVG. Remove scripts, forms, frames and style sheets."""
    return _create_cleaner().clean(html)


@cache
def _create_cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS | {*_HTML_TAGS.split(), *_SVG_TAGS.split()},
        clean_content_tags={"script", "style", "metadata"},
        attributes=nh3.ALLOWED_ATTRIBUTES
        | {"*": {*_ATTRIBUTES.split(), *_PAINT_PROPERTIES.split()}},
        filter_style_properties={*_PAINT_PROPERTIES.split(), *_LAYOUT_PROPERTIES.split()},
        url_schemes={"data", "http", "https", "mailto"},
        attribute_filter=_filter_link,
    )


def _filter_link(tag: str, attribute: str, value: str) -> str | None:
    """nh3 has one list of URL schemes for all tags, and `data:` is safe for images only."""
    if attribute != "href" or tag == "image":
        return value
    prefixes = ("#", "http://", "https://", "mailto:") if tag == "a" else ("#",)
    return value if value.startswith(prefixes) else None
