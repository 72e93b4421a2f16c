"""The answer, read into passages with their figures and their mentions of rows."""
