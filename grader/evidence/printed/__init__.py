"""Tables printed as text, and the notices that tools print in their place."""
