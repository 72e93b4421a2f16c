"""The answer as a reader sees it: every figure is a numbered blank, which keeps its currency, scale and kind."""

import re
from bisect import bisect_left, bisect_right

from rapidfuzz import fuzz

from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.text.figures import Figure
from groundrule.text.rewriting import DIGIT_RUN

_LIST_MARKER = re.compile(r"^[ \t]*[0-9]{1,3}[.)](?=\s)|([0-9])", re.MULTILINE)
_SCALE_WORDS = {10**3: " thousand", 10**6: " million", 10**9: " billion", 10**12: " trillion"}
_KIND_WORDS = {"percent": " percent", "points": " percentage points", "multiple": "x", "ordinal": "th"}
_LEAST_LIKENESS = 85
_MAX_QUOTE = 400


class MaskedAnswer:
    def __init__(self, answer: ParsedAnswer) -> None:
        # Code is not read for claims, and may hold the same figures.
        source = _LIST_MARKER.sub(lambda m: "#" if m[1] and answer.text[m.start()] == " " else m[0], answer.case.answer)
        pieces: list[str] = []
        self._in_source, self._in_mask = [0], [0]
        for placed, number in answer.figure_numbers.items():
            figure = placed.figure
            between = source[self._in_source[-1] : figure.start]
            pieces += [between, blank(figure, answer.text[figure.start : figure.end], f"#{number}")]
            self._in_source += [figure.start, figure.end]
            self._in_mask += [self._in_mask[-1] + len(between), self._in_mask[-1] + len(between) + len(pieces[-1])]
        self.text = "".join([*pieces, source[self._in_source[-1] :]])

    def between(self, start: int, end: int) -> str:
        """The masked text of a span of the answer."""
        return self.text[self._to_mask(start) : self._to_mask(end)]

    def locate(self, quote: str, start: int, end: int) -> tuple[int, int] | None:
        """The answer's own span for words that were quoted, perhaps not to the letter, from this part of the mask."""
        offset, text, quote = self._to_mask(start), self.between(start, end), quote.strip()[:_MAX_QUOTE]
        first, last = (at := text.find(quote)), at + len(quote)
        if not quote:
            return None
        if at < 0:
            found = fuzz.partial_ratio_alignment(quote, text, score_cutoff=_LEAST_LIKENESS - 15 * ("*" in text))
            if found is None or len(quote) > len(text):
                return None
            first, last = found.dest_start, found.dest_end
        return self._to_source(offset + first, is_end=False), self._to_source(offset + last, is_end=True)

    def _to_mask(self, position: int) -> int:
        edge = bisect_right(self._in_source, position) - 1
        return self._in_mask[edge] + (0 if edge % 2 else position - self._in_source[edge])

    def _to_source(self, position: int, is_end: bool) -> int:
        """A position inside a blank takes in the whole figure."""
        edge = max(0, (bisect_left if is_end else bisect_right)(self._in_mask, position) - 1)
        return self._in_source[edge + is_end] if edge % 2 else self._in_source[edge] + position - self._in_mask[edge]


def blank(figure: Figure, written: str, name: str) -> str:
    """ "$[#1]K" for "$87.6K", "±[#2]%" for "−6.5%", and "[#3]x" for "doubled"."""
    runs = list(DIGIT_RUN.finditer(written))
    if figure.kind == "fraction":
        return f"[{name} fraction]"
    if figure.spelled or not runs:
        ending = f" {figure.currency}" if figure.currency else _KIND_WORDS.get(figure.kind, "")
        return f"[{name}]{_SCALE_WORDS.get(int(figure.scale), '')}{ending}"
    if len(runs) > 1:
        return f"[{name} clock]" if ":" in written else f"[{name}] {figure.unit.name if figure.unit else ''}"
    before, after = re.sub("[-+−–]", "±", written[: runs[0].start()]), written[runs[0].end() :]
    return f"{before}[{name}]{'th' if figure.kind == 'ordinal' else after}"
