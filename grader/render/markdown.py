"""An answer's Markdown as HTML, with its marks. Raw HTML, links and images stay text."""

import re
from collections.abc import Sequence
from functools import cache
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from groundrule.grader.render.marks import Mark, Segment, segments
from groundrule.grader.render.wording import STATUSES, printable

# Non-characters carry the marks through the Markdown parser. `printable` has taken any out of the answer.
_OPEN, _NUMBER_END, _CLOSE, _LAST_CLOSE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_PIECES = re.compile(f"(<[^>]*>|{_OPEN}\\d+{_NUMBER_END}|[{_CLOSE}{_LAST_CLOSE}])")
_SENTINELS = re.compile(f"{_OPEN}\\d*{_NUMBER_END}?|[{_NUMBER_END}{_CLOSE}{_LAST_CLOSE}]")
_INLINE_TAG, _BLOCK_TAG = re.compile("</?(?:em|strong|s)>"), re.compile("<[^>]*>")
# What must stay at the very start of its line, or next to its word, to remain Markdown.
_LEADING_SYNTAX = re.compile(r"(?:[\s*_`|]|[-+#]+\s|\d{1,3}[.)]\s)*")
_TRAILING_SYNTAX = " \t\n*_`|"


def marked_html(answer: str, marks: Sequence[Mark]) -> Markup:
    text = "".join(map(_with_sentinels, segments(answer, marks)))
    html = _rendered(text)
    # Markdown drops a table's extra cells and reads "5*3 + 2*4" as emphasis. What is graded must be what is seen.
    if _words(unescape(_BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", html)))) != _words(text):
        html = f'<p class="gr-verbatim" dir="auto">{Markup.escape(text)}</p>'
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


def _rendered(text: str) -> str:
    tokens = _parser().parse(text)
    for token in tokens:
        if token.level == 0 and token.nesting == 1:
            token.attrSet("dir", "auto")
    return str(_parser().renderer.render(tokens, _parser().options, {}))


def _words(text: str) -> list[str]:
    """Emphasis may end between a figure and its unit, but never inside a figure or a word."""
    return re.findall(r"\d+|[^\W\d_]+", _SENTINELS.sub("", text))


def _list_item(_: object, tokens: Sequence[Token], place: int, *__: object) -> str:
    """With the writer's own number or plus sign, which a browser would replace."""
    token = tokens[place]
    if not token.info and token.markup != "+":
        return "<li>"
    return f'<li class="gr-own-marker"><span>{token.info}{token.markup}</span> '


def _fence(_: object, tokens: Sequence[Token], place: int, *__: object) -> str:
    token = tokens[place]
    return str(Markup("<pre><small>{}</small><code>{}</code></pre>").format(token.info, token.content))


def _with_sentinels(segment: Segment) -> str:
    text = printable(segment.text)
    syntax = _LEADING_SYNTAX.match(text)
    start, end = syntax.end() if syntax else 0, len(text.rstrip(_TRAILING_SYNTAX))
    if segment.mark is None or start >= end:
        return text
    close = _LAST_CLOSE if segment.ends_mark else _CLOSE
    return f"{text[:start]}{_OPEN}{segment.mark.number}{_NUMBER_END}{text[start:end]}{close}{text[end:]}"


def _attributes(mark: Mark, first: bool) -> str:
    look = STATUSES[mark.status]
    shared = f'class="gr-mark gr-{mark.status}" data-mark="{mark.number}" title="{look.label}: {look.meaning}"'
    return f'{shared} role="button" tabindex="0" aria-pressed="false"' if first else shared


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.add_render_rule("list_item_open", _list_item)
    parser.add_render_rule("fence", _fence)
    # A quotation's mark would swallow that of "> 5% of orders".
    unread = ["link", "image", "autolink", "reference", "entity", "blockquote"]
    return parser.enable(["table", "strikethrough"]).disable(unread)
