"""HTTP: thin routes onto the service."""
