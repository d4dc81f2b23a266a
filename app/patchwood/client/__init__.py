"""A typed client of the native API. It imports none of the server's code, so it starts quickly."""

from patchwood.client.client import Client
from patchwood.client.replies import Answer, Refusal

__all__ = ["Answer", "Client", "Refusal"]
