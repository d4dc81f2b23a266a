"""An iteration's precision and recall, from its report's held-out pictures."""

from collections import Counter
from datetime import datetime
from statistics import fmean
from uuid import UUID

from sqlalchemy import select

from patchwood.model.report import Verdict
from patchwood.service.context import Context
from patchwood.service.models import load_model
from patchwood.service.vision.images import THUMBNAIL_SIZE, ImageTag, Link, Window
from patchwood.service.vision.predictions import Prediction, Trained, rank
from patchwood.service.vision.shapes import Reply
from patchwood.store.tables import PictureRow


class _Figures(Reply):
    """They are null where no picture was held out."""

    precision: float | None = None
    recall: float | None = None
    average_precision: float | None = None
    precision_std_deviation: float = 0
    recall_std_deviation: float = 0


class TagPerformance(_Figures):
    id: UUID
    name: str


class Performance(_Figures):
    per_tag_performance: list[TagPerformance]


class ImagePerformance(Reply):
    id: UUID
    created: datetime
    width: int
    height: int
    image_uri: str
    thumbnail_uri: str
    tags: list[ImageTag]
    predictions: list[Prediction]


def get_performance(context: Context, trained: Trained, threshold: float) -> Performance:
    """A picture counts as given its likeliest tag, if that is at least as likely as the threshold."""
    verdicts = sorted(_verdicts(context, trained), key=lambda verdict: (-verdict.confidence, verdict.id))
    sizes = Counter(verdict.label for verdict in verdicts)
    tags = []
    for tag in trained.tags:
        given = [verdict for verdict in verdicts if verdict.predicted == tag.name]
        tags.append(TagPerformance(id=tag.id, name=tag.name, **dict(_measure(given, sizes[tag.name], threshold))))
    known = [tag.average_precision for tag in tags if tag.average_precision is not None]
    mean = fmean(known) if known else None
    overall = dict(_measure(verdicts, len(verdicts), threshold)) | {"average_precision": mean}
    return Performance(per_tag_performance=tags, **overall)


def list_judged_images(context: Context, trained: Trained, window: Window, link: Link) -> list[ImagePerformance]:
    """Each has the probabilities of its own tag and of the likeliest, which are all that the report keeps."""
    judged = judged_images(context, trained, window)[window.skip : window.skip + window.take]
    ids = {tag.name: tag.id for tag in trained.tags}
    return [
        ImagePerformance(
            id=row.id,
            created=row.created_at,
            width=row.width or 0,
            height=row.height or 0,
            image_uri=link(row.id, None),
            thumbnail_uri=link(row.id, THUMBNAIL_SIZE),
            tags=[ImageTag(tag_id=ids[own.label], tag_name=own.label, created=row.created_at)],
            predictions=rank(trained.tags, {own.label: own.label_probability, own.predicted: own.confidence}),
        )
        for row, own in judged
    ]


def judged_images(context: Context, trained: Trained, window: Window) -> list[tuple[PictureRow, Verdict]]:
    """The held-out pictures of the window's tags, as far as the project still has them."""
    names = {tag.name for tag in trained.tags if not window.tag_ids or tag.id in window.tag_ids}
    verdicts = {verdict.id: verdict for verdict in _verdicts(context, trained) if verdict.label in names}
    query = select(PictureRow).filter_by(dataset_id=trained.project).order_by(PictureRow.created_at, PictureRow.id)
    with context.store.catalogue.read() as session:
        judged = [(row, verdicts[row.digest]) for row in session.scalars(query) if row.digest in verdicts]
    return judged if window.order_by == "Oldest" else judged[::-1]


def _verdicts(context: Context, trained: Trained) -> list[Verdict]:
    return load_model(context, trained.model, str(trained.version))[1].report.suspects


def _measure(given: list[Verdict], size: int, threshold: float) -> _Figures:
    """`given` come the most confident first, and `size` pictures should have been among them."""
    if not size:
        return _Figures()
    places = [place for place, verdict in enumerate(given, 1) if verdict.predicted == verdict.label]
    passed = sum(verdict.confidence >= threshold for verdict in given)
    right = sum(place <= passed for place in places)
    return _Figures(
        precision=right / max(passed, 1),
        recall=right / size,
        average_precision=sum(found / place for found, place in enumerate(places, 1)) / size,
    )
