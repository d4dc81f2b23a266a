"""A server's model as a classifier of batches."""

from dataclasses import dataclass

from patchwood.client.batches import Result
from patchwood.client.connection import Connection
from patchwood.client.replies import Classification, Refusal
from patchwood.client.sending import Part, form
from patchwood.client.sources import unreadable
from patchwood.errors import InvalidInputError, TooLargeError
from patchwood.pictures.files import File

# Every part has this name, which tells the server's word on a file from that on the request.
_PART = "picture"


@dataclass
class RemoteModel:
    """It keeps to the version that answers first, so that a promotion does not split a run between two."""

    connection: Connection
    path: str
    version: int | str | None

    def __call__(self, files: list[File]) -> list[Result]:
        try:
            return self._ask(files)
        except (InvalidInputError, OSError) as error:
            reason = unreadable(error) if isinstance(error, OSError) else str(error).removeprefix(f"{_PART}: ")
            if reason == str(error) and not isinstance(error, TooLargeError):
                raise
        if len(files) == 1:
            return [Refusal(file=files[0].name, error=reason)]
        # A batch is refused as a whole if it passes a limit, or if none of its files is usable.
        return self(files[: len(files) // 2]) + self(files[len(files) // 2 :])

    def _ask(self, files: list[File]) -> list[Result]:
        parts = [Part.of_file(file)._replace(name=_PART) for file in files]
        reply = self.connection.ask(
            Classification, "POST", self.path, query={"version": self.version}, files=form(parts)
        )
        self.version = reply.version
        return [
            result.model_copy(
                update={"file": file.name} | ({} if isinstance(result, Refusal) else {"version": reply.version})
            )
            for file, result in zip(files, reply.results, strict=True)
        ]
