"""The results, as tables that words can be bound to."""
