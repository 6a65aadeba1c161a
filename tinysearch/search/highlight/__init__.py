"""Shows where a document matches a query."""
