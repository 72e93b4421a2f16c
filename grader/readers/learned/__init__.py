"""The built-in reader: a small network, trained on answers with their formulas, that ranks each claim's candidates."""
