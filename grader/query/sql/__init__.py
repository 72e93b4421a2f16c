"""What a query does. Importing `reader` imports sqlglot; `plan` and `days` do not."""
