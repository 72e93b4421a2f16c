"""The same example with something changed, so that the network goes by the words and not by what is true."""

import re
from dataclasses import replace
from functools import cache

import numpy as np

from groundrule.grader.candidates.templates import templates
from groundrule.grader.readers.learned.features import POSITION_TRAITS
from groundrule.grader.readers.learned.matches import VALUE_MATCHES
from groundrule.grader.readers.learned.vectors import pieces_of

_OPPOSITE_WORDS = """
    rose/fell rise/fall rises/falls rising/falling risen/fallen up/down higher/lower highest/lowest more/less more/fewer
    most/least most/fewest above/below increased/decreased increase/decrease increasing/decreasing grew/shrank
    grew/declined growth/decline growing/declining climbed/dropped climbed/slipped jumped/plunged gained/lost gain/drop
    larger/smaller largest/smallest bigger/smaller biggest/smallest longer/shorter longest/shortest faster/slower
    fastest/slowest better/worse best/worst stronger/weaker strongest/weakest ahead/behind leads/trails led/trailed
    older/younger oldest/youngest heavier/lighter heaviest/lightest top/bottom maximum/minimum high/low over/under
    warmer/colder warmest/coldest positive/negative upward/downward improved/worsened exceeded/missed beat/trailed
"""
_OPPOSITE_SIGNS = {">": "<", ">=": "<=", "greatest": "least", "rank": "rank_low"}


def varied(example, chance):
    features = dict(example.features)
    _hide_words(features, chance)
    _plant_an_error(features, chance)
    return _turned_round(replace(example, features=features), chance)


def _hide_words(features, chance):
    words, [mask] = features["word_of_piece"], pieces_of("[MASK]")
    is_name = features["is_name"][words] & (words >= 0) & (chance.random() < 0.3)
    features["pieces"] = np.where(is_name | (chance.random(len(words)) < 0.04), mask, features["pieces"])


def _plant_an_error(features, chance):
    """As when an answer has one name for another, or figures that agree with nothing."""
    changed = {name: features[name].copy() for name in ("set_matches", "measure_matches", "standings", "set_traits")}
    sets, measures, standings, traits = changed.values()
    features |= changed
    # A rough figure is seldom settled, and on the first pass none is.
    is_unsettled = chance.random(len(sets)) < np.where(features["specificity"] < 0.5, 0.5, 0.15)
    is_unsettled |= chance.random() < 0.25
    sets[is_unsettled, :, -2:] = measures[is_unsettled, :, -2:] = 0
    singles, plant, values = np.flatnonzero(features["is_single"]), chance.random(), slice(-VALUE_MATCHES, None)
    named = singles[sets[:, singles, 1].any(0)]
    if plant < 0.3 and len(named):
        pair = [chance.choice(named), chance.choice(singles)]
        sets[:, pair, values], standings[:, pair, :3] = sets[:, pair[::-1], values], standings[:, pair[::-1], :3]
        traits[pair, POSITION_TRAITS] = traits[pair[::-1], POSITION_TRAITS]
    elif 0.3 < plant < 0.36:
        measures[:, :, values] = measures[:, chance.permutation(measures.shape[1]), values]
    elif plant > 0.88:
        sets[..., values] = measures[..., values] = 0


def _turned_round(example, chance):
    """One statement says the opposite, and so means the opposite template."""
    features, opposites, turned = example.features, _opposite_pieces(), _opposite_templates()
    statements = np.flatnonzero(~features["is_a_figure"])
    if not len(statements) or chance.random() > 0.4:
        return example
    claim = chance.choice(statements)
    places = np.flatnonzero(features["word_of_piece"] == features["anchors"][claim])
    own = [pick[1] for pick in example.gold if pick[0] == claim]
    if len(places) != 1 or features["pieces"][places[0]] not in opposites or not own or not set(own) <= turned.keys():
        return example
    features["pieces"][places] = chance.choice(opposites[features["pieces"][places[0]]])
    sentences = features["places"][features["anchors"], 0]
    # The other claims of its sentence may now mean something else too.
    gold = [
        (a, turned[template] if a == claim else template, *rest)
        for a, template, *rest in example.gold
        if a == claim or sentences[a] != sentences[claim]
    ]
    return replace(example, gold=gold)


@cache
def _opposite_pieces():
    opposites = {}
    for one, other in (map(pieces_of, pair.split("/")) for pair in _OPPOSITE_WORDS.split()):
        if len(one) == len(other) == 1:
            opposites.setdefault(one[0], []).append(other[0])
            opposites.setdefault(other[0], []).append(one[0])
    return opposites


@cache
def _opposite_templates():
    signs = _OPPOSITE_SIGNS | {other: one for one, other in _OPPOSITE_SIGNS.items()}
    numbers = {(t.text, t.second): n for n, t in enumerate(templates()) if t.is_a_statement}
    turned = {
        n: (re.sub(r"[<>]=?|\w+", lambda m: signs.get(m[0], m[0]), text), second)
        for (text, second), n in numbers.items()
    }
    return {n: numbers[key] for n, key in turned.items() if numbers.get(key, n) != n}
