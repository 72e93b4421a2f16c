"""The formulas that a claim may mean, as a template with a measure and a set of rows in each of its places."""
