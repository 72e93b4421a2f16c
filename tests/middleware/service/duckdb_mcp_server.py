"""An MCP server over DuckDB, on standard input and output."""

import duckdb
from mcp.server.fastmcp import FastMCP

server = FastMCP("depots", log_level="ERROR")
database = duckdb.connect(config={"enable_external_access": False})
database.execute(
    "CREATE TABLE shipments AS FROM (VALUES ('Alder', 1200), ('Birch', 800), ('Cedar', 450)) t(depot, crates)"
)


@server.tool()
def run_sql(sql: str) -> list[dict]:
    """Run a DuckDB query."""
    cursor = database.execute(sql)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


if __name__ == "__main__":
    server.run()
