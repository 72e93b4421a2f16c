"""The query check: reads the question and each query, and reports where they part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from groundrule.grader.check import Case, Inquiry, Outcome
from groundrule.grader.evidence import Result
from groundrule.grader.query.aggregate import check_aggregates
from groundrule.grader.query.category import check_categories
from groundrule.grader.query.house_rules import check_house_rules
from groundrule.grader.query.issues import Issue
from groundrule.grader.query.judging import question_for, settle
from groundrule.grader.query.partial_periods import check_unfinished
from groundrule.grader.query.period import check_periods
from groundrule.grader.query.queries import Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.ranking import check_ranking
from groundrule.grader.query.threshold import check_thresholds
from groundrule.grader.report import Finding
from groundrule.judge import Answers

MAX_QUESTION_CHARACTERS = 2_000
MAX_QUERIES = 50
MAX_JUDGE_QUESTIONS = 8

RULES: tuple[Callable[[ParsedQuestion, Sequence[Query]], Iterator[Issue]], ...] = (
    check_periods,
    check_categories,
    check_thresholds,
    check_ranking,
    check_aggregates,
)


def check_query(case: Case) -> Inquiry:
    succeeded, text = [result for result in case.results if result.error is None], case.question or ""
    # An earlier turn's query may be the one that fits, but it must not put this turn's out of reach.
    succeeded = [each for n, each in enumerate(succeeded) if not each.earlier or (each.sql and n < MAX_QUERIES)]
    if not any(result.sql for result in succeeded):
        return _concluded(Outcome())
    if len(text) > MAX_QUESTION_CHARACTERS or len(succeeded) > MAX_QUERIES:
        limits = f"a question of {MAX_QUESTION_CHARACTERS:,} characters and {MAX_QUERIES} queries"
        return _concluded(Outcome(skipped=[f"The query was not checked: the limits are {limits}."]))
    from groundrule.grader.query.structure import check_structure  # brings in sqlglot

    question, gaps = ParsedQuestion(text, case), Outcome()
    queries = list(_read(succeeded, case, gaps))
    latest = [query for query in queries if not query.result.earlier] or queries
    issues = list(check_structure(question, queries, gaps.skipped))
    # One query that fits the question is enough, so one that we cannot read may be the one.
    if len(queries) == len(succeeded):
        issues += [
            replace(issue, by_keywords=True) for rule in (RULES if text else ()) for issue in rule(question, queries)
        ]
        issues += check_house_rules(question, latest)
    elif text and not all(result.sql for result in succeeded):
        gaps.notes.append("The query was not compared with the question: some of the results came without their SQL.")
    issues += check_unfinished(question, latest)
    issues = list({issue.message: issue for issue in issues}.values())
    can_ask = case.judge and text and not case.judge_writes
    to_ask = [(f"query.{place}", issue.for_judge) for place, issue in enumerate(issues) if issue.for_judge and can_ask]
    questions = {name: question_for(for_judge) for name, for_judge in to_ask[:MAX_JUDGE_QUESTIONS]}
    state = {"query_question": question.text} if questions else {}
    return Inquiry(partial(_conclude, question, issues, gaps), questions, state)


def _read(results: Sequence[Result], case: Case, gaps: Outcome) -> Iterator[Query]:
    from groundrule.grader.query.sql.reader import read_plan

    for result in results:
        dialect = result.database.dialect if result.database else case.settings.dialect
        if plan := result.sql and read_plan(result.sql, dialect, case.today, result.parameters):
            yield Query(result, plan, case.rules, dialect)
        elif result.sql:
            why = f"its SQL could not be read as {dialect}, or is past the limits of size and nesting"
            gaps.skipped.append(f"The query was not checked: {why}.")


def _concluded(outcome: Outcome) -> Inquiry:
    return Inquiry(lambda answers: outcome)


def _conclude(question: ParsedQuestion, issues: list[Issue], gaps: Outcome, answers: Answers | None) -> Outcome:
    outcome = Outcome(skipped=list(dict.fromkeys(gaps.skipped)), notes=list(gaps.notes))
    for place, issue in enumerate(issues):
        answer = answers.choice(f"query.{place}") if answers else None
        severity, unchecked = settle(issue, answer, question.case.thresholds)
        if severity:
            outcome.findings.append(Finding(kind="query", severity=severity, message=issue.message))
            outcome.by_keywords += outcome.findings[-1:] * issue.by_keywords
        elif unchecked:
            outcome.notes.append(f"Left unchecked, as the question can be read more than one way: {issue.message}")
    if question.case.today is None and any(period.relative for period in question.periods):
        outcome.notes.append("The question's period was not fully checked, because `asked_at` was not given.")
    return outcome
