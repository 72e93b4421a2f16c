"""How the embedded judge answers the dispatcher's questions."""
