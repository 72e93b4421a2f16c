from groundrule import Dispatcher
from groundrule.judge import Noul
from groundrule.testing import ScriptedJudge


def says(route, replies=None):
    """A judge that takes this route, gives these replies, and otherwise says no or takes the last option."""

    def otherwise(state, question):
        return 0.02 if isinstance(question, Noul) else list(question.options)[-1]

    return ScriptedJudge({"__tool__": route, **(replies or {}), "*": otherwise})


def call_of(fn, replies=None, request="a request", spec=None, **options):
    """The call to one function. Replies are keyed by question id, without the function's name."""
    judge = says(fn.__name__, {f"{fn.__name__}.{key}": reply for key, reply in (replies or {}).items()})
    return Dispatcher.from_functions([fn], spec, judge)(request, **options)


def questions_of(dispatcher, request="a request"):
    dispatcher(request)
    return dispatcher.judge.calls[-1].questions
