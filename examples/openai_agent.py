"""A SQL agent on the `openai` SDK. Only its base URL says that groundrule is there.

groundrule serve --model openai/gpt-4o-mini --on-fail correct
python -m examples.openai_agent "How many crates did each depot ship, and how many in all?" --stream
"""

import argparse
import json
import os
import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory

from openai import OpenAI

from examples import depots

MAX_STEPS = 6
RUN_SQL = {
    "type": "function",
    "function": {
        "name": "run_sql",
        "description": f"Run a SQLite query. The database is: {depots.SCHEMA}",
        "parameters": {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]},
    },
}


def run_sql(database: Path, sql: str) -> str:
    connection = sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)
    connection.row_factory = sqlite3.Row
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    try:
        return json.dumps([dict(row) for row in connection.execute(sql)])
    except sqlite3.Error as error:
        return f"Error: {error}"
    finally:
        connection.close()


def ask(client: OpenAI, database: Path, question: str, *, stream: bool = False) -> tuple[str, dict]:
    """The answer, and what groundrule says of it."""
    messages = [{"role": "system", "content": "Answer from the database."}, {"role": "user", "content": question}]
    for _ in range(MAX_STEPS):
        message, verdict = (_streamed if stream else _whole)(client, messages)
        if not message.tool_calls:
            return message.content, verdict
        messages.append(message.model_dump(include={"role", "content", "tool_calls"}))
        for call in message.tool_calls:
            rows = run_sql(database, json.loads(call.function.arguments)["sql"])
            messages.append({"role": "tool", "tool_call_id": call.id, "content": rows})
    raise RuntimeError(f"No answer after {MAX_STEPS} steps.")


def _whole(client, messages):
    completion = client.chat.completions.create(model="default", messages=messages, tools=[RUN_SQL])
    return completion.choices[0].message, getattr(completion, "groundrule", {})


def _streamed(client, messages):
    with client.chat.completions.stream(model="default", messages=messages, tools=[RUN_SQL]) as events:
        message = events.get_final_completion().choices[0].message
    return message, getattr(message, "groundrule", {})


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("question")
    parser.add_argument("--base-url", default="http://127.0.0.1:8000/v1")
    parser.add_argument("--stream", action="store_true")
    options = parser.parse_args(arguments)
    client = OpenAI(base_url=options.base_url, api_key=os.environ.get("GROUNDRULE_API_KEY", "unused"))
    with TemporaryDirectory() as folder:
        answer, verdict = ask(client, depots.create(folder), options.question, stream=options.stream)
    print(f"{answer}\n[verdict: {verdict.get('verdict')}; action: {verdict.get('action')}]")


if __name__ == "__main__":
    main()
