"""The shop's HTTP API: an endpoint a function, `/ask`, which picks one from the customer's words, and a search box."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query
from fastapi.responses import FileResponse

from examples.shop.search import TOOLS, search_help_articles, search_inventory, search_products
from groundrule import Dispatcher, InputError, JudgeError, specs

SPEC = specs.load("shop")


def create_app(judge: Any = None) -> FastAPI:
    dispatcher = Dispatcher.from_functions(TOOLS, SPEC, judge)
    app = FastAPI(title="Shop search")
    app.get("/help")(search_help_articles)
    app.get("/inventory")(search_inventory)
    app.get("/products")(search_products)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(Path(__file__).with_name("page.html"))

    @app.get("/ask")
    async def ask(q: str, without: Annotated[tuple[str, ...], Query()] = ()) -> dict[str, Any]:
        """Route the customer's words to one of the searches, and run it, less the arguments in `without`."""
        try:
            call = (await dispatcher.acall(q)).without(*without)
        except InputError as error:
            raise HTTPException(422, str(error)) from error
        except JudgeError as error:
            raise HTTPException(503, str(error)) from error
        if call.question:
            return {"call": call.to_dict(), "question": call.question}
        return {
            "call": call.to_dict(),
            "understood": call.stated,
            "question" if call.name == "ask_for_clarification" else "rows": await call.arun(),
        }

    return app
