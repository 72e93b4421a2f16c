"""An outdoor shop's search API, with a dispatcher in front. Start it with `python -m examples.shop`."""
