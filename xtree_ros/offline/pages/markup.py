"""The parts that the pages share. Every text that comes from a user goes through `escape` here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from xtree_ros.offline.thumbnails import data_address
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.poses import Pose

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2129; background: #fff;
  max-width: 1080px; margin: 0 auto; padding: 16px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 } h2 { font-size: 19px; margin: 28px 0 8px }
h3 { font-size: 16px; margin: 0 } p { margin: 4px 0 } .note, figcaption { color: #5a6472 }
figure { margin: 0; min-width: 0 } figcaption { font-size: 13px }
img, svg { display: block; width: 100% }
.cards { display: grid; gap: 14px;
  grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)) }
.card { border: 1px solid #d5dae1; border-radius: 6px; padding: 10px }
.card:target { outline: 3px solid #d6246e }
.pair { display: grid; gap: 8px; grid-template-columns: 1fr 1fr; margin-top: 6px }
.strip { display: grid; gap: 8px; grid-template-columns: repeat(auto-fill, minmax(128px, 1fr)) }
.shot { position: relative } .shot svg { position: absolute; inset: 0; height: 100% }
.shot polygon { fill: none; stroke: #ff2e88; stroke-width: 2.5; vector-effect: non-scaling-stroke }
.plan { border: 1px solid #d5dae1; border-radius: 6px; background: #fafbfc; box-sizing: border-box }
.plan text { font-size: 15px; text-anchor: middle; dominant-baseline: central }
.plan .name { stroke: #fafbfc; stroke-width: 4; paint-order: stroke }
"""


class Html(str):
    """Text that is already markup."""


def tag(name: str, /, *content: str | Iterable[str], **attributes: object) -> Html:
    """Return an element. Plain text in it stays text; `css` is its class."""
    parts = (part for each in content for part in ([each] if isinstance(each, str) else each))
    inside = "".join(part if isinstance(part, Html) else escape(part) for part in parts)
    written = "".join(_attribute(key, value) for key, value in attributes.items())
    if name in ("img", "meta"):  # which have no content and no end tag
        return Html(f"<{name}{written}>")
    return Html(f"<{name}{written}>{inside}</{name}>")


def _attribute(keyword: str, value: object) -> str:
    name = "class" if keyword == "css" else keyword.replace("_", "-")
    return f' {name}="{escape(str(value))}"'


def page(title: str, *body: str | Iterable[str]) -> bytes:
    """Return a whole file, which loads nothing from elsewhere."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("style", Html(STYLE)),
    )
    text = tag("html", head, tag("body", tag("h1", title), *body), lang="en")
    return f"<!DOCTYPE html>\n{text}\n".encode(errors="replace")


def figure(address: str, caption: str, outline: Sequence[Sequence[float]] = ()) -> Html:
    """Return a picture, with an outline whose corners are shares of its width and height."""
    shot = [tag("img", src=address, alt=caption)]
    if len(outline):
        polygon = tag("polygon", points=" ".join(f"{x:.3f},{y:.3f}" for x, y in outline))
        shot.append(tag("svg", polygon, viewBox="0 0 1 1", preserveAspectRatio="none"))
    return tag("figure", tag("div", shot, css="shot"), tag("figcaption", caption))


def place_figure(keyframe: Keyframe) -> Html:
    where = f" at {position_text(keyframe.pose)}" if keyframe.pose else ""
    return figure(data_address(keyframe.picture), f"{keyframe.place}{where}")


def position_text(at: Pose | Sequence[float]) -> str:
    return f"{at[0]:.1f}, {at[1]:.1f}".replace("-0.0", "0.0")


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
