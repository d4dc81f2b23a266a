"""The model file: safetensors, with one JSON document as its metadata. docs/model-format.md describes it."""

import json
from typing import Any, Literal

import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field
from safetensors import SafetensorError

from patchwood.errors import DamagedError
from patchwood.features.extractors import Extractor
from patchwood.model.calibration import Calibration
from patchwood.model.methods import SCORERS
from patchwood.model.model import Card, Model, Stage
from patchwood.model.scorer import Arrays

FORMAT = 1
_KEY = "patchwood"
_HEADER_LENGTH_BYTES = 8


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _ScorerEntry(_Entry):
    kind: str
    params: dict[str, Any]
    share: float


class _StageEntry(_Entry):
    features: Literal["sift"]
    extractor: Extractor
    scorers: list[_ScorerEntry] = Field(min_length=1)
    calibration: Calibration
    exit_margin: float


class _Document(_Entry):
    format: int
    card: Card
    stages: list[_StageEntry] = Field(min_length=1)


def dumps(model: Model) -> bytes:
    document = _Document(format=FORMAT, card=model.card, stages=[_entry(stage) for stage in model.stages])
    arrays = {
        f"{s}.{i}.{name}": array
        for s, stage in enumerate(model.stages)
        for i, scorer in enumerate(stage.scorers)
        for name, array in scorer.to_arrays().items()
    }
    return safetensors.numpy.save(arrays, {_KEY: document.model_dump_json()})


def loads(data: bytes) -> Model:
    """Check the whole file, then derive the scoring tables."""
    try:
        arrays = safetensors.numpy.load(data)
        document = _read_document(data)
        classes = len(document.card.labels)
        if not 2 <= classes == len(set(document.card.labels)) == len(document.card.pictures):
            raise ValueError("it needs two or more distinct labels, and a number of pictures for each")
        stages = (_stage(entry, _under(s, arrays), classes) for s, entry in enumerate(document.stages))
        return Model(document.card, tuple(stages))
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(f"the model file cannot be used: {error}") from error


def _read_document(data: bytes) -> _Document:
    # safetensors gives the metadata of a file on disk, but not of one in memory.
    length = int.from_bytes(data[:_HEADER_LENGTH_BYTES], "little")
    header = json.loads(data[_HEADER_LENGTH_BYTES : _HEADER_LENGTH_BYTES + length])
    document = json.loads(header["__metadata__"][_KEY])
    if document["format"] != FORMAT:
        raise ValueError(f"it has format {document['format']}, and this release reads {FORMAT}; upgrade Patchwood")
    return _Document.model_validate(document)


def _entry(stage: Stage) -> _StageEntry:
    return _StageEntry(
        features=stage.extractor.name,
        extractor=stage.extractor,
        scorers=[
            _ScorerEntry(kind=scorer.kind, params=scorer.params.model_dump(), share=share)
            for scorer, share in zip(stage.scorers, stage.mix, strict=True)
        ],
        calibration=stage.calibration,
        exit_margin=stage.exit_margin,
    )


def _stage(entry: _StageEntry, arrays: Arrays, classes: int) -> Stage:
    scorers = tuple(
        SCORERS[scorer.kind].from_arrays(scorer.params, _under(i, arrays), classes, entry.extractor.dimensions)
        for i, scorer in enumerate(entry.scorers)
    )
    mix = tuple(scorer.share for scorer in entry.scorers)
    return Stage(entry.extractor, scorers, mix, entry.calibration, entry.exit_margin)


def _under(index: int, arrays: Arrays) -> Arrays:
    prefix = f"{index}."
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
