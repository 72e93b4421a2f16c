"""LangChain's own SQL tools, with the model's base URL pointed at groundrule.

groundrule serve --model openai/gpt-4o-mini --on-fail retry,correct
python -m examples.langchain_agent "How many crates did each depot ship, and how many in all?"
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain_community.agent_toolkits import SQLDatabaseToolkit
from langchain_community.utilities import SQLDatabase
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI

from examples import depots

MAX_STEPS = 8


def ask(base_url: str, database: Path, question: str) -> AIMessage:
    model = ChatOpenAI(
        base_url=base_url,
        api_key=os.environ.get("GROUNDRULE_API_KEY", "unused"),
        model="default",
        include_response_headers=True,
    )
    sql = SQLDatabase.from_uri(f"sqlite:///file:{database}?mode=ro&uri=true")
    tools = {tool.name: tool for tool in SQLDatabaseToolkit(db=sql, llm=model).get_tools()}
    agent = model.bind_tools(list(tools.values()))
    messages = [SystemMessage("Look at the SQLite tables, query them, and answer."), HumanMessage(question)]
    for _ in range(MAX_STEPS):
        reply = agent.invoke(messages)
        if not reply.tool_calls:
            return reply
        messages += [reply, *(tools[call["name"]].invoke(call) for call in reply.tool_calls)]
    raise RuntimeError(f"No answer after {MAX_STEPS} steps.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("question")
    parser.add_argument("--base-url", default="http://127.0.0.1:8000/v1")
    options = parser.parse_args(arguments)
    with TemporaryDirectory() as folder:
        reply = ask(options.base_url, depots.create(folder), options.question)
    headers = reply.response_metadata["headers"]
    print(reply.content)
    print(f"[verdict: {headers.get('x-groundrule-verdict')}; action: {headers.get('x-groundrule-action')}]")


if __name__ == "__main__":
    main()
