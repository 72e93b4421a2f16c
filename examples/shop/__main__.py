"""Serves the shop on this machine."""

import argparse

import uvicorn

from examples.shop.api import create_app

parser = argparse.ArgumentParser(prog="python -m examples.shop", description=__doc__)
parser.add_argument("--port", type=int, default=8000)
parser.add_argument("--judge", help='Such as "local" or "typesafe/jev-1.14.0".')
options = parser.parse_args()
print(f"Try http://127.0.0.1:{options.port}/", flush=True)
uvicorn.run(create_app(options.judge), host="127.0.0.1", port=options.port)
