"""What the server answers. A test holds these to its OpenAPI document, which describes each field."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from patchwood.pictures.splits import Split

Item = TypeVar("Item")


class Reply(BaseModel):
    """Fields that a newer server adds are passed over."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Page(Reply, Generic[Item]):
    items: list[Item]
    next: str | None


class Dataset(Reply):
    name: str
    id: UUID
    title: str | None
    description: str | None
    classes: dict[str, int]
    unlabelled: int
    created_at: datetime


class Class(Reply):
    id: UUID
    name: str
    count: int
    negative: bool
    description: str | None


class Picture(Reply):
    id: str
    file: str
    label: str | None
    split: Split
    group: str | None
    metadata: dict[str, str]
    created_at: datetime


class Skipped(Reply):
    file: str
    reason: str


class Receipt(Reply):
    layout: str
    added: int
    removed: int
    duplicates: int
    conflicts: list[Skipped]
    skipped: list[Skipped]
    ignored: int
    warnings: list[str]
    classes: dict[str, int]
    splits: dict[str, int]


class Quality(Reply):
    accuracy: float | None
    interval: tuple[float, float] | None
    balanced_accuracy: float | None
    evaluated: int
    validation: str
    warnings: list[str]


class ClassQuality(Reply):
    precision: float | None
    recall: float | None
    count: int


class Verdict(Reply):
    id: str
    file: str | None
    label: str
    predicted: str
    confidence: float
    label_probability: float


class Report(Quality):
    classes: dict[str, ClassQuality]
    confusion: dict[str, dict[str, int]]
    mistakes: list[Verdict]
    suspects: list[Verdict]


class VersionReport(Report):
    model: str
    version: int


class Job(Reply):
    id: UUID
    kind: Literal["train", "evaluate"]
    dataset: str
    model: str | None
    method: str
    params: dict[str, Any]
    seed: int
    activate: bool
    split: Split | None
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    stage: str
    version: int | None
    error: str | None
    notice: str | None
    report: Report | None
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class Version(Reply):
    version: int
    aliases: list[str]
    method: str
    params: dict[str, Any]
    seed: int
    features: str
    notice: str | None
    labels: list[str]
    pictures: list[int]
    quality: Quality
    job: UUID | None
    dataset: str | None
    size: int
    created_at: datetime


class Model(Reply):
    name: str
    active_version: int | None
    versions: list[Version]


class Answer(Reply):
    """A picture's label. `version` is the one that gave it, or None for a model file."""

    file: str
    label: str
    confidence: float
    unknown: bool
    subcategory: int | None
    probabilities: dict[str, float]
    version: int | None = None


class Refusal(Reply):
    """Why a file has no label."""

    file: str
    error: str


class Classification(Reply):
    model: str
    version: int
    results: list[Answer | Refusal]


class Evidence(Reply):
    model: str
    version: int
    label: str
    evidence: list[list[float]]


class TreePath(Reply):
    tree: int
    leaf: int
    label: str


class ForestWeights(Reply):
    features: str
    resolution: int
    tau: float
    xi: float
    share: float
    levels: list[float]
    counts: list[float]
    classes: dict[str, list[float]]
    path: TreePath | None


class MapWeights(Reply):
    model: str
    version: int
    forests: list[ForestWeights]


class Finding(Reply):
    s: float
    split: bool
    reason: str
    groups: list[list[str]]


class Subcategories(Reply):
    model: str
    version: int
    classes: dict[str, Finding]
    files: dict[str, str]
