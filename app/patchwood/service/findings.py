"""What training found out about the pictures: the model's report, and its classes' sub-categories."""

from collections.abc import Iterable

from pydantic import BaseModel, Field
from sqlalchemy import select

from patchwood.errors import ConflictError
from patchwood.model.report import Mistake, Report
from patchwood.model.subcategories import Subcategories
from patchwood.model.subcategory_params import Finding
from patchwood.service.context import Context
from patchwood.service.models import dataset_of, load_model
from patchwood.store.tables import DatasetRow, PictureRow


class _AboutVersion(BaseModel):
    model: str = Field(examples=["parts"])
    version: int = Field(examples=[1])


class NamedMistake(Mistake):
    file: str | None = Field(description="Null if the dataset no longer has the picture.", examples=["dent/7.jpg"])


class VersionReport(Report, _AboutVersion):
    mistakes: list[NamedMistake] = Field(description="The most confident first.")  # type: ignore[assignment]


class VersionSubcategories(_AboutVersion):
    classes: dict[str, Finding] = Field(description="All but the background.")
    files: dict[str, str] = Field(description="Pictures' file names by id, as far as the dataset still has them.")


def get_report(context: Context, name: str, version: str | None) -> VersionReport:
    number, model = load_model(context, name, version)
    files = _file_names(context, name, number, (mistake.id for mistake in model.report.mistakes))
    mistakes = [NamedMistake(**dict(mistake), file=files.get(mistake.id)) for mistake in model.report.mistakes]
    return VersionReport(**dict(model.report) | {"mistakes": mistakes}, model=name, version=number)


def get_subcategories(context: Context, name: str, version: str | None) -> VersionSubcategories:
    number, model = load_model(context, name, version)
    scorer = model.stages[0].scorers[0]
    if not isinstance(scorer, Subcategories):
        raise ConflictError(
            f"version {number} of '{name}' has the method `{model.card.method}`, which finds no sub-categories; "
            "train with the method `subcategory`"
        )
    classes = {label: own for label, own in zip(model.card.labels, scorer.params.findings, strict=True) if own}
    ids = (digest for finding in classes.values() for group in finding.groups for digest in group)
    return VersionSubcategories(
        model=name, version=number, classes=classes, files=_file_names(context, name, number, ids)
    )


def _file_names(context: Context, name: str, number: int, ids: Iterable[str]) -> dict[str, str]:
    with context.store.catalogue.read() as session:
        query = select(PictureRow.digest, PictureRow.file_name).join(DatasetRow)
        names = dict(session.execute(query.where(DatasetRow.name == dataset_of(session, name, number))).tuples().all())
    return {digest: names[digest] for digest in ids if digest in names}
