import asyncio
from typing import Annotated

import httpx
import pytest
from fastapi import Depends, FastAPI, Header, HTTPException, Request

from groundrule import Dispatcher, UsageError
from tests.dispatcher.scripts import says

app = FastAPI()


def user(authorization: Annotated[str, Header()] = ""):
    if not authorization:
        raise HTTPException(401)
    return authorization


@app.delete("/alerts/{alert_id}")
def delete_alert(alert_id: int, who: Annotated[str, Depends(user)], x_tenant: str = Header("none")):
    """Delete a saved alert."""
    return [alert_id, who, x_tenant]


@app.post("/applications/{application_id}/withdrawal")
def withdraw_application(application_id: int):
    """Withdraw a job application."""


@app.get("/applications")
def list_applications(keywords: str | None = None):
    """List the user's job applications."""


OPERATIONS = ["delete_alert", "withdraw_application", "list_applications"]
DELETES = says("delete_alert", {"delete_alert.alert_id": "12"})


@pytest.fixture(scope="module")
def dispatcher():
    return Dispatcher.from_openapi(app, OPERATIONS, judge="local", confirm_writes=True)


@pytest.mark.parametrize(
    "words",
    [
        "do not delete alert 12",
        "how do I delete alert 12?",
        "what would happen if we removed alert 12",
        "I deleted alert 12 on Monday",
        "don't get rid of alert 12",
        "show my withdrawn applications",
    ],
)
def test_words_that_are_no_command_reach_nothing_that_writes(dispatcher, words):
    assert dispatcher(words).name in (None, "list_applications")


@pytest.mark.parametrize("words", ["delete alert 12", "could you remove alert 12?", "I don't need alert 12, delete it"])
def test_a_command_does(dispatcher, words):
    assert str(dispatcher(words)) == "delete_alert(alert_id=12)"


def test_whatever_the_judge_says_a_refusal_never_runs_unconfirmed():
    call = Dispatcher.from_functions([delete_alert], judge=DELETES)("do not delete alert 12")
    with pytest.raises(UsageError, match="needs confirmation"):
        call.run()


@pytest.mark.filterwarnings("error")
def test_one_switch_confirms_all_that_write():
    spec = Dispatcher.from_openapi(app, OPERATIONS, judge=DELETES, confirm_writes=True).spec
    assert [entry.get("confirm") for entry in spec["functions"].values()] == [True, True, None]
    Dispatcher.from_openapi(app, OPERATIONS, {"functions": {"delete_alert": {"confirm": False}}}, DELETES)


def test_a_destructive_operation_with_no_confirmation_is_named():
    with pytest.warns(UserWarning, match="no confirmation: `delete_alert`. Pass"):
        Dispatcher.from_openapi(app, OPERATIONS, judge=DELETES)
    hints = {"zap": {"destructiveHint": True}, "delete_preview": {"readOnlyHint": True}}
    with pytest.warns(UserWarning, match="no confirmation: `zap`. Pass"):
        Dispatcher.from_schemas([{"name": name, "annotations": each} for name, each in hints.items()], judge=DELETES)


@pytest.mark.parametrize("as_function", [False, True])
async def test_the_callers_headers_reach_the_handler(as_function):
    if as_function:
        dispatcher = Dispatcher.from_functions([delete_alert], judge=DELETES)
    else:
        dispatcher = Dispatcher.from_openapi(app, OPERATIONS, judge=DELETES, confirm_writes=True)
    call = dispatcher("delete alert 12")
    assert list(call.arguments) == ["alert_id"]
    headers = {"Authorization": "ann", "X-Tenant": "acme", "Content-Length": "99"}
    assert await call.arun(confirmed=True, headers=headers) == [12, "ann", "acme"]
    with pytest.raises(httpx.HTTPStatusError, match="401"):
        await call.arun(confirmed=True)


async def test_calls_at_once_share_one_app_and_keep_their_own_arguments_and_headers():
    async def delete_alert(alert_id: int, request: Request, who: Annotated[str, Depends(user)]):
        await asyncio.sleep(0)
        return alert_id, who, request.app

    call = Dispatcher.from_functions([delete_alert], judge=DELETES)("delete alert 12")
    runs = (call.with_arguments(alert_id=n).arun(headers={"Authorization": f"user {n}"}) for n in range(5))
    results = await asyncio.gather(*runs)
    assert [result[:2] for result in results] == [(n, f"user {n}") for n in range(5)]
    assert len({id(result[2]) for result in results}) == 1
