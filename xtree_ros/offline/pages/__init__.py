"""Self-contained HTML pages: the report of a patrol, and a model's map."""
