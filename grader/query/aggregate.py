"""Does the query work out the kind of figure that was asked for: a total, an average, a median?"""

from collections.abc import Iterator, Sequence
from functools import partial

from groundrule.grader.query.issues import Fit, Issue, Judgement, unless_one_fits
from groundrule.grader.query.queries import Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.vocabulary import LISTS, any_listed, any_same_word, words_in

_SERVED_BY = {
    "average": {"average", "ratio"},
    "median": {"median", "percentile"},
    "percentile": {"percentile"},
    "sum": {"sum", "count", "distinct"},
    "count": {"count", "distinct", "sum"},
    "distinct": {"distinct"},
    "maximum": {"maximum"},
    "minimum": {"minimum"},
}
_IN_WORDS = {"sum": "a sum", "average": "an average", "distinct": "a distinct count"}
_NO_AGGREGATE = {"ratio", "lookup"}


def check_aggregates(question: ParsedQuestion, queries: Sequence[Query]) -> Iterator[Issue]:
    wanted = {kind: phrase for kind, phrases in LISTS["aggregates"].items() if (phrase := question.says(phrases))}
    if wanted.keys() & {"average", "median", "percentile"}:
        # Beside an average, a word such as "total" or "number" only names what is averaged.
        wanted = {kind: phrase for kind, phrase in wanted.items() if kind in ("average", "median", "percentile")}
    elif wanted.keys() & {"maximum", "minimum"} or any_listed(question.keys, "other_than_a_sum"):
        wanted = {kind: phrase for kind, phrase in wanted.items() if kind not in ("sum", "count")}
    for kind, phrase in wanted.items():
        at = question.keys.index(phrase.split()[0])
        if not question.is_background(question.tokens[at].start) and not _is_a_label(question, at):
            yield from unless_one_fits(queries, partial(_examine, question, kind, phrase))


def _is_a_label(question: ParsedQuestion, at: int) -> bool:
    """As in "min 30", "what does it mean" and "above average", where the word asks for no such figure."""
    key, before, after = question.keys[at], question.keys[max(0, at - 2) : at], "".join(question.keys[at + 1 : at + 3])
    if key in ("min", "max", "minimum", "maximum"):
        return any(map(str.isdigit, after + "".join(before)))
    if key == "mean":
        return not {"the", "s", "and", "or"} & set(before[-1:]) and at > 0
    return bool({"above", "below", "than"} & set(before))


def _examine(question: ParsedQuestion, kind: str, phrase: str, query: Query) -> Judgement:
    used = query.plan.aggregates
    if used & _SERVED_BY[kind] or "other" in used:
        return Fit.FITS
    made = sorted(frozenset().union(*(term.aggregates for term in query.plan.outputs)) - _NO_AGGREGATE)
    if not made and kind in ("maximum", "minimum"):
        return _examine_lookup(question, kind, phrase, query)
    if not made or query.plan.star or _is_stored(kind, phrase, query):
        return Fit.UNKNOWN
    sure = _rules_out(question, kind, phrase, set(made), query)
    if sure is None:
        return Fit.UNKNOWN
    got = " and ".join(_IN_WORDS.get(name, f"a {name}") for name in made)
    asks = f"The question asks for {_IN_WORDS.get(kind, f'a {kind}')} (“{phrase}”)"
    return Issue(f"{asks}, but the query works out {got}.", "fail" if sure else "review")


def _examine_lookup(question: ParsedQuestion, kind: str, phrase: str, query: Query) -> Judgement:
    """`WHERE gift = (SELECT min(gift) ...)`, for the largest gift."""
    for term in (test.term for test in query.filters if "lookup" in test.term.aggregates and not query.plan.cuts):
        words = words_in(term.names)
        scale_is_plain = not any(any_listed([*words, *question.keys], "measures", odd) for odd in ("rank", "signed"))
        opposite = term.aggregates == {"lookup", "maximum", "minimum"} - {kind}
        if opposite and scale_is_plain and any_same_word(words, question.words) and not is_about_time(term):
            return Issue(f"The question asks for the “{phrase}”, but the query looks up the other extreme.", "review")
    return Fit.UNKNOWN


def _is_stored(kind: str, phrase: str, query: Query) -> bool:
    """The column may hold the figure already, as `avg_speed` and `running_total` do."""
    read = words_in(name for term in query.plan.outputs for name in term.names)
    if phrase.isalnum() and not phrase.isalpha() and any(phrase in name.lower() for name in query.plan.columns):
        return True  # "p95", of a column `p95_ms`
    return kind not in ("maximum", "minimum") and any_listed(read, "stored_aggregates", kind)


def _rules_out(question: ParsedQuestion, kind: str, phrase: str, made: set[str], query: Query) -> bool | None:
    """True if the query surely cannot give the figure, False if it likely cannot, and None if it may."""
    keys = [term for term in query.plan.outputs if not term.aggregates and not term.constant]
    if kind == "distinct":
        return False if made == {"count"} and not query.plan.deduplicates else None
    if kind in ("maximum", "minimum"):
        return _rules_out_an_extreme(question, kind, made, query, grouped=bool(keys))
    if kind in ("sum", "count"):
        stated = phrase in LISTS["aggregates"]["sum"] and made <= {"average", "median"}
        is_a_span = any_listed(question.keys, "measures", "duration") or question.compares
        return True if stated else None if is_a_span or "ratio" in query.plan.aggregates else False
    if not made & {"sum", "count", "distinct"} or made & {"average", "median", "maximum", "minimum"}:
        return not (kind == "average" and {"sum", "count"} <= made) or None
    # From totals a day, or a total and its count, the answer can work the figure out.
    by_what_is_averaged = any(map(is_about_time, keys)) or (keys and made != {"sum"})
    if by_what_is_averaged or (kind == "average" and (len(made) > 1 or len(query.plan.outputs) - len(keys) > 1)):
        return None
    over_days = question.periods and any_listed(question.keys, "other_than_a_sum")
    return None if over_days and not keys else not keys


def _rules_out_an_extreme(
    question: ParsedQuestion, kind: str, made: set[str], query: Query, grouped: bool
) -> bool | None:
    if query.plan.cuts and grouped:
        return None
    opposite = {"maximum", "minimum"} - {kind}
    words = {word for term in query.plan.outputs for word in words_in(term.names)}
    if made == opposite:
        reversed_scale = any_listed(words, "measures", "rank") or any_listed(
            [*words, *question.keys], "measures", "signed"
        )
        dates = any(map(is_about_time, query.plan.outputs))
        return None if reversed_scale or dates else any_same_word(words, question.words)
    return False if not grouped and not query.plan.cuts and made <= {"average", "median"} else None
