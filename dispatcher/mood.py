"""Whether words that name an action command it. A refusal, a how-to, a hypothetical and a past state do not.

A linear model reads the small words around the verb. `python -m benchmarks.routing_train` fits it.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from groundrule import specs
from groundrule.dispatcher.tools import Tool, in_words
from groundrule.dispatcher.vocabulary import CUES, FILLER, is_negation
from groundrule.text.words import stem, tokenize

_REACH = 8
_ACTING = frozenset(map(stem, CUES["acting_verbs"]))


def doubts(tool: Tool, text: str) -> list[float]:
    """For each mention of the function's verb, the probability that it is no command."""
    weights = _weights()
    scores = (sum(weights.get(sign, 0.0) for sign in signs) for signs in mentions(tool.verb, text))
    return [(1 + math.tanh(score / 2)) / 2 for score in scores]


def is_refused(tool: Tool, text: str) -> bool:
    """A bare label, such as "pin change", may as well be a topic to ask about, so there doubt only needs confirming."""
    is_a_label = not (tool.parameters or tool.effect) and tool.description.lower() == in_words(tool.name)
    return not is_a_label and _acts(tool) and min(doubts(tool, text)) > 0.5


def is_doubted(tool: Tool, text: str) -> bool:
    return _acts(tool) and max(doubts(tool, text)) > 0.5


def mentions(verb: str, text: str) -> list[set[str]]:
    """The signs around each mention of the verb, or else of any verb that acts, or else those of the whole text."""
    keys = [token.key for token in tokenize(text)]
    own = [at for at, key in enumerate(keys) if verb and (stem(key) == stem(verb) or key.startswith(verb))]
    places = own or [at for at, key in enumerate(keys) if stem(key) in _ACTING]
    shapes = list(map(_shape, keys))
    return [set(_around(shapes, at, keys[at])) for at in places] or [set(_anywhere(shapes))]


def _acts(tool: Tool) -> bool:
    """A search that is sent by POST does not."""
    return tool.effect == "destroys" or (tool.writes and tool.verb not in CUES["asking_verbs"])


def _around(shapes: Sequence[str], at: int, key: str) -> Iterator[str]:
    start = max((place + 1 for place in range(at) if shapes[place] in ".,;?!-—"), default=0)
    before, after = ["^", *shapes[start:at]][-_REACH:], [*shapes[at + 1 : at + _REACH], "$"]
    form = "base" if key in CUES["acting_verbs"] else "ing" if key.endswith("ing") else "s" if key[-1] == "s" else "ed"
    yield from ("verb", f"form {form}", f"{before[-1]} _{form}", f"{' '.join(before[-2:])} _", f"{before[-1]} _")
    yield from (f"{' '.join(before[:3])} ..", f"{' '.join(before[:2])} ..", f"_{form} {after[0]}")
    yield from (f"{shape} .. _" for shape in before)
    yield from (f"{one} {other} .. _" for one, other in pairwise(before))
    yield from (f"_ .. {shape}" for shape in after if shape not in ("word", "0"))


def _anywhere(shapes: Sequence[str]) -> Iterator[str]:
    yield from ("no verb", f"opens {' '.join(shapes[:1])}", f"opens {' '.join(shapes[:2])}")
    yield from (f"has {one} {other}" for one, other in pairwise(shapes))


def _shape(key: str) -> str:
    if is_negation(key):
        return "can't" if key in ("can't", "cannot", "cant") else "not"
    is_small = key in FILLER or key in CUES["mood"] or not key[0].isalnum()
    return key if is_small else "0" if any(map(str.isdigit, key)) else "word"


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = specs.load("routing/mood")
    return weights
