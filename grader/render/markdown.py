"""An answer's Markdown as HTML, with its marks. Raw HTML, links and images stay text."""

import re
from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from groundrule.grader.render.marks import Mark, Stretch, stretches
from groundrule.grader.render.wording import STATUSES, printable

# Non-characters carry the marks through the Markdown parser. `printable` has taken any out of the answer.
_OPEN, _NUMBER_END, _CLOSE, _LAST_CLOSE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_PIECES = re.compile(f"(<[^>]*>|{_OPEN}\\d+{_NUMBER_END}|[{_CLOSE}{_LAST_CLOSE}])")
_SENTINELS = re.compile(f"{_OPEN}\\d*{_NUMBER_END}?|[{_NUMBER_END}{_CLOSE}{_LAST_CLOSE}]")
# What must stay at the very start of its line, or next to its word, to remain Markdown.
_LEADING_SYNTAX = re.compile(r"(?:[\s*_`|>]|[-+#]+\s|\d{1,3}[.)]\s)*")
_TRAILING_SYNTAX = " \t\n*_`|"


def marked_html(answer: str, marks: Sequence[Mark]) -> Markup:
    html = _parser().render("".join(map(_with_sentinels, stretches(answer, marks))))
    pieces: list[str] = []
    inside: Mark | None = None
    opened = -1
    reachable: set[int] = set()
    for piece in _PIECES.split(html.replace('style="text-align:', 'class="gr-')):
        if piece.startswith(_OPEN) and piece.endswith(_NUMBER_END):
            inside, opened = marks[int(piece[1:-1])], -1
        elif piece in (_CLOSE, _LAST_CLOSE):
            if piece == _LAST_CLOSE and inside and opened >= 0:
                pieces[opened] = pieces[opened].replace("<mark", f'<mark data-sign="{STATUSES[inside.status].sign}"', 1)
            inside = None
        elif inside and piece.strip() and not piece.startswith("<"):
            opened = len(pieces)
            pieces.append(f"<mark {_attributes(inside, first=inside.number not in reachable)}>{piece}</mark>")
            reachable.add(inside.number)
        else:
            pieces.append(piece)
    return Markup(_SENTINELS.sub("", "".join(pieces)))


def _with_sentinels(stretch: Stretch) -> str:
    text = printable(stretch.text)
    syntax = _LEADING_SYNTAX.match(text)
    start, end = syntax.end() if syntax else 0, len(text.rstrip(_TRAILING_SYNTAX))
    if stretch.mark is None or start >= end:
        return text
    close = _LAST_CLOSE if stretch.ends_mark else _CLOSE
    return f"{text[:start]}{_OPEN}{stretch.mark.number}{_NUMBER_END}{text[start:end]}{close}{text[end:]}"


def _attributes(mark: Mark, first: bool) -> str:
    shared = f'class="gr-mark gr-{mark.status}" data-mark="{mark.number}" title="{STATUSES[mark.status].label}"'
    return f'{shared} role="button" tabindex="0" aria-pressed="false"' if first else shared


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    return parser.enable(["table", "strikethrough"]).disable(["link", "image", "autolink", "reference", "entity"])
