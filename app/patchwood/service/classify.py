"""Label pictures with a stored model."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from patchwood.errors import InvalidInputError, refusal_of_files
from patchwood.model.model import Prediction
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.models import load_model


class _AboutFile(BaseModel):
    file: str = Field(examples=["a.jpg"])


class Answer(Prediction, _AboutFile):
    """A picture's label."""


class Refusal(_AboutFile):
    """Why a file has no label."""

    error: str = Field(examples=["the file is empty"])


class Classification(BaseModel):
    model: str = Field(examples=["parts"])
    version: int = Field(examples=[1])
    results: list[Answer | Refusal] = Field(description="In the order of the files.")


def classify(context: Context, name: str, version: str | None, files: Sequence[File]) -> Classification:
    number, model = load_model(context, name, version)
    settings = context.settings

    def answer(file: File) -> Answer | Refusal:
        try:
            prediction = model.predict(file.read(settings.max_picture_bytes), settings.max_pixels)
        except InvalidInputError as error:
            return Refusal(file=file.name, error=str(error))
        return Answer(file=file.name, **dict(prediction))

    results = list(context.pool.stream(answer, files))
    refusals = [(result.file, result.error) for result in results if isinstance(result, Refusal)]
    if len(refusals) == len(results):
        raise refusal_of_files(refusals)
    return Classification(model=name, version=number, results=results)
