"""Training and using a model. Nothing here or below knows of HTTP, SQL or jobs."""
