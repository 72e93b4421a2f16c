"""What is known of a claim once it has been computed, as numbers for a fitted model to weigh."""

import math
from collections.abc import Sequence
from decimal import Decimal

from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.outcomes import Computed
from groundrule.grader.claims.reading import Reading, Statement
from groundrule.grader.claims.weights import Weights
from groundrule.grader.formulas.tree import Apply, Constant, FigureRef, Select, walk
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.parsing.precision import Fit, chance
from groundrule.grader.report import Kind

_FAR = 5.0


def signals_of(
    reading: Reading,
    computed: Sequence[Computed],
    weights: Weights,
    kind: Kind | None,
    second: Decision | None,
    answer: ParsedAnswer,
) -> dict[str, float]:
    """`kind` is what the likeliest formula makes of the fault. A signal that is left out is 0."""
    signals = {**reading.signals}
    signals |= {f"log_{name}": _log(weight) for name, weight in weights._asdict().items()}
    signals["log_odds"] = _log(weights.slipped + weights.unsupported) - _log(1 - weights.slipped - weights.unsupported)
    signals["wrong_sign"] = sum(one.probability for one in computed if one.has_the_wrong_sign)
    signals["missing"] = sum(one.probability for one in computed if one.fit == Fit.NONE)
    signals |= {"no_claim": reading.no_claim, "cannot_tell": reading.cannot_tell, "elsewhere": reading.elsewhere}
    signals |= {"results": len(answer.filled), f"fault_{kind}": 1, "is_read": bool(computed)}
    if computed:
        top, nodes = computed[0], list(walk(computed[0].formula))
        signals |= {"top": top.probability, "top_fit": -1 if top.fit is None else top.fit, "top_size": len(nodes)}
        signals |= {"top_is_cut": top.rests_on_cut_rows, "top_sign": top.has_the_wrong_sign}
        signals["top_cells"] = sum(len(rows) for _, rows in top.value.sources)
        signals["top_is_a_cell"] = isinstance(top.formula, Select)
        signals["top_is_written"] = any(isinstance(node, FigureRef) for node in nodes)
        signals |= {f"top_{node.operation}": 1 for node in nodes if isinstance(node, Apply)}
        signals["next"] = computed[1].probability if len(computed) > 1 else 0
    agreeing = [one for one in computed if one.fit and one.fit >= Fit.LOOSE]
    signals["agreeing"] = _log(sum(one.probability for one in agreeing))
    for name, ranked in (("top", computed), ("agreeing", agreeing)):
        for one, passage in zip(ranked[:1], answer.passages_in(*reading.span), strict=False):
            signals |= {f"{name}_{trait}": value for trait, value in _support(one, passage, answer).items()}
    if second:
        signals |= {f"second_{second.status}": 1, "second_has_a_receipt": second.receipt is not None}
        signals |= {f"second_{second.kind}": second.is_flagged, "second_concurs": concurs(second, computed)}
    signals["length"] = min(len(answer.text), 600)
    if isinstance(reading.claim, Statement):
        return signals | {"is_a_statement": 1}
    figure = reading.claim.figure
    distances = [
        _distance(figure.value, one.number) for one in computed if one.number is not None and one.fit == Fit.NONE
    ]
    signals |= {"distance": distances[0] if distances else _FAR, "least_distance": min(distances, default=_FAR)}
    signals |= {
        "chance": _log(chance(figure)),
        f"is_{figure.kind}": 1,
        "is_spelled": figure.spelled,
        "is_bound": figure.is_bound,
    }
    signals |= {"is_hedged": figure.hedge is not None, "is_given": abs(figure.value) in answer.given_numbers}
    return signals | {
        "is_in_prose": reading.claim.passage.sentence.kind == "prose",
        "is_in_a_range": "dash" in (figure.link, reading.claim.linked_from),
    }


def concurs(second: Decision, computed: Sequence[Computed]) -> bool:
    """Both readers came to the same value."""
    theirs, ours = second.receipt and second.receipt.value, computed[0].number if computed else None
    return bool(theirs) and ours is not None and math.isclose(abs(float(theirs or 0)), abs(ours), rel_tol=1e-6)


def _support(one: Computed, passage: Passage, answer: ParsedAnswer) -> dict[str, float]:
    """How far the sentence itself bears a formula out. `rows_named` is -1 if it singles out rows that go unnamed."""
    sources, nodes = one.value.sources, list(walk(one.formula))
    picked = [(column.table, rows) for column, rows in sources if len(rows) < len(column.table.whole)]
    named = [rows for each in (passage, *passage.beside) for m in each.mentions for rows in m.rows.values()]
    is_named = any(n.table is table and not n.members.isdisjoint(rows) for table, rows in picked for n in named)
    scores = answer.scores_of(passage.header or passage)
    return {
        "probability": one.probability,
        "rows_named": (1 if is_named else -1) if picked else 0,
        "column_named": min((scores.get(column, 0) for column, _ in sources), default=0),
        "is_money": any(column.kind == "money" for column, _ in sources),
        "is_a_count": any(column.kind == "count" for column, _ in sources),
        "is_converted": any(isinstance(node, Constant) for node in nodes),
        "operations": sum(isinstance(node, Apply) for node in nodes),
    }


def _log(probability: float) -> float:
    return math.log(max(probability, 1e-7))


def _distance(written: Decimal, computed: Decimal) -> float:
    return min(_FAR, abs(math.log((abs(float(written)) + 1e-9) / (abs(float(computed)) + 1e-9))))
