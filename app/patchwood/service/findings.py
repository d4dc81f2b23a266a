"""What training found out about the pictures: the model's report, and its classes' sub-categories."""

from pydantic import BaseModel, Field

from patchwood.errors import ConflictError
from patchwood.model.report import Report
from patchwood.model.subcategories import Subcategories
from patchwood.model.subcategory_params import Finding
from patchwood.service.context import Context
from patchwood.service.datasets import file_names
from patchwood.service.models import dataset_of, find_version, load_model


class _AboutVersion(BaseModel):
    model: str = Field(examples=["parts"])
    version: int = Field(examples=[1])


class VersionReport(Report, _AboutVersion):
    """A version's quality on held-out pictures."""


class VersionSubcategories(_AboutVersion):
    classes: dict[str, Finding] = Field(description="All but the background.")
    files: dict[str, str] = Field(description="Pictures' file names by id, as far as the dataset still has them.")


def get_report(context: Context, name: str, version: str | None) -> VersionReport:
    number, model = load_model(context, name, version)
    report = model.report.with_files(_training_files(context, name, number))
    return VersionReport(**dict(report), model=name, version=number)


def get_subcategories(context: Context, name: str, version: str | None) -> VersionSubcategories:
    number, model = load_model(context, name, version)
    scorer = model.stages[0].scorers[0]
    if not isinstance(scorer, Subcategories):
        raise ConflictError(
            f"version {number} of '{name}' has the method `{model.card.method}`, which finds no sub-categories; "
            "train with the method `subcategory`"
        )
    classes = {label: own for label, own in zip(model.card.labels, scorer.params.findings, strict=True) if own}
    names = _training_files(context, name, number)
    ids = (digest for finding in classes.values() for group in finding.groups for digest in group)
    files = {digest: names[digest] for digest in ids if digest in names}
    return VersionSubcategories(model=name, version=number, classes=classes, files=files)


def _training_files(context: Context, name: str, number: int) -> dict[str, str]:
    with context.store.catalogue.read() as session:
        return file_names(session, dataset_of(find_version(session, name, str(number))))
