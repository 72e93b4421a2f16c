import httpx

from examples.shop import assistant
from examples.shop.api import create_app
from examples.shop.search import search_inventory

REQUEST = "Find in-stock equipment for wet trails"


async def test_the_example_routes_searches_summarises_and_grades(capsys):
    await assistant.main([REQUEST])
    out = capsys.readouterr().out
    assert "search_inventory(" in out and "in_stock_only=True" in out and "PASS" in out


async def test_a_models_wrong_count_is_corrected_from_the_apis_rows(model):
    row = search_inventory(REQUEST, "equipment", in_stock_only=True)[0]
    said = f"The {row['name']} has {{}} in stock."
    model.will_say(*[said.format(row["in_stock"] + 500)] * 2)
    summarise = assistant.by_model("openai/scripted", api_base=f"{model.url}/v1", api_key="unused")
    async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app()), base_url="http://shop") as api:
        reply = await assistant.create_assistant(api, summarise)(REQUEST)
    assert (reply.report.answer, reply.action, reply.attempts) == (said.format(row["in_stock"]), "corrected", 2)
