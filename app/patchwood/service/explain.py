"""Show which parts of a picture speak for a label."""

import io
from typing import NamedTuple

from PIL import Image
from pydantic import BaseModel, Field

from patchwood.errors import ConflictError, InvalidInputError, refusal_of_files
from patchwood.model.evidence import draw_evidence, patch_evidence
from patchwood.model.examples import describer
from patchwood.model.forest import Forest
from patchwood.pictures.decode import decode
from patchwood.pictures.files import File
from patchwood.pictures.resize import to_area
from patchwood.service.context import Context
from patchwood.service.models import load_model

_DRAWN_AREA = 512**2


class Evidence(BaseModel):
    model: str = Field(examples=["parts"])
    version: int = Field(examples=[1])
    label: str = Field(examples=["dent"])
    evidence: list[list[float]] = Field(
        description="Row by row over the upright picture: each patch's log-odds for the label, against the others.",
        examples=[[[-0.4, 2.1], [0.3, 5.7]]],
    )


class Explanation(NamedTuple):
    evidence: Evidence
    png: bytes | None


def explain(context: Context, name: str, version: str | None, file: File, label: str | None, draw: bool) -> Explanation:
    """Use the last stage's forest, which sees the finest patches. Without a label, explain the predicted one."""
    number, model = load_model(context, name, version)
    stage, labels, settings = model.stages[-1], model.card.labels, context.settings
    forest = stage.scorers[0]
    if not isinstance(forest, Forest):
        raise ConflictError(
            f"version {number} of '{name}' has the method `{model.card.method}`, which scores no patches; "
            "train with the method `auto` or `forest`"
        )
    if label is not None and label not in labels:
        raise InvalidInputError(f"label: the model has no class '{label}'")

    def work() -> Explanation:
        with file.picture_bytes(settings.max_picture_bytes) as data:
            describe = describer(lambda: data, settings.max_pixels)
            shown = label or model.answer(describe).label
            grid = patch_evidence(forest, describe(stage.extractor), labels.index(shown))
            evidence = Evidence(model=name, version=number, label=shown, evidence=grid.astype(float).round(3).tolist())
            if not draw:
                return Explanation(evidence, None)
            pixels = to_area(decode(data, _DRAWN_AREA, settings.max_pixels, "RGB"), _DRAWN_AREA, 32)
        png = io.BytesIO()
        Image.fromarray(draw_evidence(pixels, grid, stage.extractor)).save(png, "PNG", compress_level=1)
        return Explanation(evidence, png.getvalue())

    try:
        return context.pool.run(work)
    except InvalidInputError as error:
        raise refusal_of_files([(file.name, str(error))]) from error
