"""Label pictures with a stored model."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from patchwood.errors import TooLargeError, refusal_of_files
from patchwood.model.model import Prediction
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.models import load_model
from patchwood.service.names import Printable


class _AboutFile(BaseModel):
    file: Printable = Field(examples=["a.jpg"])


class Answer(Prediction, _AboutFile):
    """A picture's label."""


class Refusal(_AboutFile):
    """Why a file has no label."""

    error: Printable = Field(examples=["the file is empty"])


class Classification(BaseModel):
    model: str = Field(examples=["parts"])
    version: int = Field(examples=[1])
    results: list[Answer | Refusal] = Field(description="In the order of the files.")


def classify(context: Context, name: str, version: str | None, files: Sequence[File]) -> Classification:
    settings = context.settings
    if len(files) > settings.max_classify_files:
        raise TooLargeError(
            f"the form has more files than PATCHWOOD_MAX_CLASSIFY_FILES ({settings.max_classify_files:,}); "
            "send them in several requests"
        )
    number, model = load_model(context, name, version)

    def answer(file: File) -> Answer | Refusal:
        result = model.predict_file(file, settings.max_picture_bytes, settings.max_pixels)
        if isinstance(result, str):
            return Refusal(file=file.name, error=result)
        return Answer(file=file.name, **dict(result))

    pool = context.pool
    results = [pool.run(lambda: answer(files[0]))] if len(files) == 1 else list(pool.stream(answer, files))
    refusals = [(result.file, result.error) for result in results if isinstance(result, Refusal)]
    if len(refusals) == len(results):
        raise refusal_of_files(refusals)
    context.metrics.count(name, (result for result in results if isinstance(result, Answer)))
    return Classification(model=name, version=number, results=results)
