"""From the words around a claim to its rows, its columns and its operation. Values play no part."""
