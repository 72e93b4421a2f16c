"""Small labelled files, and judges that know what to say of them."""

import json

from groundrule.grader.check import Inquiry, Outcome
from groundrule.judge import NONE
from groundrule.testing import ScriptedJudge

DEPOTS = {"columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800]]}
SIZE = {"type": "string", "enum": ["small", "large"], "description": "The size"}
TOOLS = {
    "op": "tools",
    "tools": [
        {
            "name": "order",
            "description": "Order crates",
            "parameters": {"type": "object", "properties": {"size": SIZE}},
        },
        {"name": "track", "description": "Track a parcel", "parameters": {"type": "object", "properties": {}}},
    ],
}
STORES = [
    {"op": "store", "key": "sales", "question": "What were our sales?"},
    {"op": "store", "key": "staff", "question": "Who are our staff?"},
]


def written(folder, lines):
    path = folder / "cases.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def answer(text, ok=True, *errors, **others):
    """Each error is its kind and the text that it marks."""
    marked = [{"kind": kind, "start": text.index(part), "end": text.index(part) + len(part)} for kind, part in errors]
    return {"answer": text, "results": DEPOTS, "labels": {"ok": ok, "errors": marked}, **others}


def route(request, name, **arguments):
    return {"op": "route", "request": request, "expect": {"name": name, "arguments": arguments}}


def lookup(question, *keys):
    return {"op": "lookup", "question": question, "expect": list(keys)}


def router(replies, size=None):
    """`replies` is the route's, by request. It finds `size` stated in every order, if it is given one."""
    return ScriptedJudge(
        {
            "__tool__": lambda request, _: replies[request],
            "order.size?": size is not None,
            "order.size": size or "small",
        }
    )


def picker(replies):
    """`replies` gives, by question, a word of the stored question to pick and its probability; or an error."""

    def reply(state, _, question):
        if isinstance(given := replies[state["asked"]], Exception):
            return given
        word, probability = given
        picked = [option for option, text in question.options.items() if word in text and option != NONE]
        return {picked[0]: probability, NONE: 1 - probability} if picked else NONE

    return ScriptedJudge(reply)


def flagging(findings_by_answer):
    """A check with its findings fixed, so that scoring is tested apart from the real grader."""
    return lambda case: Inquiry(lambda _: Outcome(findings=list(findings_by_answer.get(case.answer, ()))))
