"""What the server and its clients both know of names."""

from typing import Literal

Method = Literal["auto", "forest", "subcategory"]
# What an upload does about the pictures that its dataset already holds.
Existing = Literal["keep", "replace", "match"]

NAME_PATTERN = "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
NAME_RULE = "1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-', and starts with a letter or digit"
SUFFIX = ".patchwood"
