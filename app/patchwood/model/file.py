"""The model file: safetensors, with one JSON document as its metadata. docs/model-format.md describes it."""

import json
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field
from safetensors import SafetensorError

from patchwood.arrays import Arrays, checked
from patchwood.errors import DamagedError
from patchwood.features.extractors import extractor_from
from patchwood.features.network import load_network
from patchwood.model.calibration import Calibration
from patchwood.model.fisher_head import FisherHead
from patchwood.model.forest import Forest
from patchwood.model.kernel_head import KernelHead
from patchwood.model.model import Card, Model, Stage
from patchwood.model.report import Report
from patchwood.model.scorer import Scorer
from patchwood.model.subcategories import Subcategories
from patchwood.model.thresholds import Exit
from patchwood.pictures.layout import clean_label

FORMAT = 2
_KEY = "patchwood"
_NETWORK, _SEEN = "network", "seen"
_HEADER_LENGTH_BYTES = 8
_NOISE_SIDE = 32

_KINDS: tuple[type[Scorer], ...] = (Forest, KernelHead, FisherHead, Subcategories)
_SCORERS = {scorer.kind: scorer for scorer in _KINDS}


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _ScorerEntry(_Entry):
    kind: str
    params: dict[str, Any]


class _StageEntry(_Entry):
    features: str
    extractor: dict[str, bool | int]
    scorers: list[_ScorerEntry] = Field(min_length=1, max_length=8)
    calibration: Calibration
    exit: Exit | None


class _Document(_Entry):
    format: int
    card: Card
    stages: list[_StageEntry] = Field(min_length=1, max_length=8)
    unknown_below: list[float] | None
    report: Report


def dumps(model: Model) -> bytes:
    parts = {
        f"{s}.{i}": scorer.to_arrays() for s, stage in enumerate(model.stages) for i, scorer in enumerate(stage.scorers)
    }
    if model.network:
        parts[_NETWORK] = model.network.weights
    arrays = {f"{prefix}.{name}": array for prefix, own in parts.items() for name, array in own.items()}
    return safetensors.numpy.save(arrays | {_SEEN: model.seen}, {_KEY: _write_document(model)})


def loads(data: bytes) -> Model:
    """Check the whole file, then derive the scoring tables."""
    try:
        arrays = safetensors.numpy.load(data)
        document = _read_document(data)
        classes = len(document.card.labels)
        if not 2 <= classes == len(set(document.card.labels)) == len(document.card.pictures):
            raise ValueError("it needs two or more distinct labels, and a number of pictures for each")
        if document.unknown_below is not None and len(document.unknown_below) != classes:
            raise ValueError("`unknown_below` needs a value for each label")
        stages = _stages(document.stages, arrays, classes)
        return Model(
            document.card,
            tuple(stages),
            document.unknown_below,
            document.report,
            checked(arrays, _SEEN, np.int64, None),
        )
    except (SafetensorError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise DamagedError(f"the model file cannot be used: {error}") from error


def loads_foreign(data: bytes) -> Model:
    """Load a file that someone else may have made. It must also have clean labels, and give a usable answer."""
    model = loads(data)
    try:
        if any(clean_label(label) != label for label in model.card.labels):
            raise ValueError("a label is not in NFC, or has spaces around it")
        if list(model.report.classes) != model.card.labels:
            raise ValueError("its report is about other labels")
        _write_document(model)  # Text that cannot be written again would break the replies that show it.
        with np.errstate(all="ignore"):
            if not np.isfinite(model.without_exits().predict(noise_picture(0)).confidence):
                raise ValueError("its numbers are too large to compute with")
    except Exception as error:  # Whatever stops this trial would stop every request.
        raise DamagedError(f"the model file cannot be used: {error}") from error
    return model


def noise_picture(seed: int) -> bytes:
    return f"P5 {_NOISE_SIDE} {_NOISE_SIDE} 255 ".encode() + np.random.default_rng(seed).bytes(_NOISE_SIDE**2)


def _write_document(model: Model) -> str:
    stages = [_entry(stage) for stage in model.stages]
    return _Document(
        format=FORMAT, card=model.card, stages=stages, unknown_below=model.unknown_below, report=model.report
    ).model_dump_json()


def _read_document(data: bytes) -> _Document:
    # safetensors gives the metadata of a file on disk, but not of one in memory.
    length = int.from_bytes(data[:_HEADER_LENGTH_BYTES], "little")
    header = json.loads(data[_HEADER_LENGTH_BYTES : _HEADER_LENGTH_BYTES + length])
    document = json.loads(header["__metadata__"][_KEY])
    if document["format"] != FORMAT:
        remedy = "upgrade Patchwood" if document["format"] > FORMAT else "train it again"
        raise ValueError(f"it has format {document['format']}, and this release reads {FORMAT}; {remedy}")
    return _Document.model_validate(document)


def _entry(stage: Stage) -> _StageEntry:
    return _StageEntry(
        features=stage.extractor.name,
        extractor=stage.extractor.model_dump(),
        scorers=[_ScorerEntry(kind=scorer.kind, params=scorer.params.model_dump()) for scorer in stage.scorers],
        calibration=stage.calibration,
        exit=stage.exit,
    )


def _stages(entries: list[_StageEntry], arrays: Arrays, classes: int) -> list[Stage]:
    network = load_network(weights) if (weights := dict(_under(_NETWORK, arrays))) else None
    stages, so_far = [], 0
    for s, entry in enumerate(entries):
        extractor = extractor_from(entry.features, entry.extractor, network)
        scorers = tuple(
            _SCORERS[scorer.kind].from_arrays(scorer.params, _under(f"{s}.{i}", arrays), classes, extractor)
            for i, scorer in enumerate(entry.scorers)
        )
        so_far += len(scorers)
        if not len(entry.calibration.weights) == len(entry.calibration.shares) == so_far:
            raise ValueError("a stage needs a weight for each scorer up to it")
        stages.append(Stage(extractor, scorers, entry.calibration, entry.exit))
    return stages


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
