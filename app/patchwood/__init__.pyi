from patchwood.client import Answer, Client, Refusal
from patchwood.errors import PatchwoodError
from patchwood.local import LocalModel, load

__all__ = ["Answer", "Client", "LocalModel", "PatchwoodError", "Refusal", "load"]
__version__: str
