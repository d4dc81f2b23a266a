"""Routes under /v1/models."""

from typing import Annotated, Literal
from urllib.parse import quote

from anyio import to_thread
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from patchwood.api import uploads
from patchwood.api.dependencies import IntakeTurns, Service, StrictQuery, VersionQuery
from patchwood.errors import InvalidInputError
from patchwood.naming import SUFFIX
from patchwood.service import findings, map_weights, models, transfer
from patchwood.service.explain import Evidence, explain
from patchwood.service.names import Label, Name
from patchwood.service.pages import Page, Paging

router = APIRouter(prefix="/v1/models", tags=["Models"])


class WeightsQuery(VersionQuery):
    tree: int | None = Field(None, description="With `leaf` and `label`: one path instead of the means.")
    leaf: int | None = None
    label: str | None = None

    def path(self) -> map_weights.Path | None:
        if self.tree is None and self.leaf is None and self.label is None:
            return None
        if self.tree is None or self.leaf is None or self.label is None:
            raise InvalidInputError("one path needs all of `tree`, `leaf` and `label`")
        return map_weights.Path(tree=self.tree, leaf=self.leaf, label=self.label)


class ExplainQuery(VersionQuery):
    label: Label | None = Field(None, description="The class to show the evidence for; the predicted one if left out.")
    format: Literal["png", "json"] = Field("png", description="The picture under a heat map, or the grid of numbers.")


class AliasTarget(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = Field(examples=[2])


@router.post(
    "/{name}/explain",
    response_model=Evidence,
    responses={200: {"content": {"image/png": {}}}},
    openapi_extra=uploads.documentation(),
)
def explain_picture(
    context: Service, name: Name, query: Annotated[ExplainQuery, Query()], upload: uploads.Uploaded
) -> Evidence | Response:
    """Show which parts of one picture speak for a label (orange) and against it (blue)."""
    query = upload.with_query(query)
    evidence, png = explain(context, name, query.version, upload.only_file, query.label, draw=query.format == "png")
    return (
        Response(png, headers={"Patchwood-Label": quote(evidence.label)}, media_type="image/png") if png else evidence
    )


@router.get("")
def list_models(context: Service, paging: Annotated[Paging, Query()]) -> Page[models.Model]:
    """The models, newest first."""
    return models.list_models(context, paging)


@router.get("/{name}")
def get_model(context: Service, name: Name) -> models.Model:
    """A model and its versions."""
    return models.get_model(context, name)


@router.delete("/{name}", status_code=204)
def delete_model(context: Service, name: Name) -> None:
    """Remove a model with all its versions."""
    models.delete_model(context, name)


@router.get("/{name}/versions")
def list_versions(context: Service, name: Name, paging: Annotated[Paging, Query()]) -> Page[models.Version]:
    """A model's versions with their quality, newest first."""
    return models.list_versions(context, name, paging)


@router.get("/{name}/versions/{version}")
def get_version(context: Service, name: Name, version: str) -> models.Version:
    """A version's resolved parameters, features, labels and quality."""
    return models.get_version(context, name, version)


@router.delete("/{name}/versions/{version}", status_code=204)
def delete_version(context: Service, name: Name, version: str) -> None:
    """Remove a version that no alias names."""
    models.delete_version(context, name, version)


@router.put("/{name}/aliases/{alias}")
def set_alias(context: Service, name: Name, alias: Name, target: AliasTarget) -> models.Model:
    """Name a version. Setting `active` promotes or rolls back."""
    return models.set_alias(context, name, alias, target.version)


@router.delete("/{name}/aliases/{alias}", status_code=204)
def delete_alias(context: Service, name: Name, alias: Name) -> None:
    """Remove a name for a version, other than `active`."""
    models.delete_alias(context, name, alias)


@router.get("/{name}/export", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}})
def export_model(context: Service, name: Name, query: Annotated[VersionQuery, Query()]) -> Response:
    """A version as one file, with any pretrained weights inside."""
    headers = {"Content-Disposition": f'attachment; filename="{name}{SUFFIX}"'}
    data = transfer.export_model(context, name, query.version)
    return Response(data, headers=headers, media_type="application/octet-stream")


@router.post("/{name}/import", status_code=201, openapi_extra=uploads.documentation())
async def import_model(
    context: Service, name: Name, query: Annotated[StrictQuery, Query()], upload: uploads.Uploaded, turn: IntakeTurns
) -> models.Version:
    """Add an exported file as the next version. It becomes active only as the model's first."""
    upload.with_query(query)
    return await to_thread.run_sync(transfer.import_model, context, name, upload.only_file, limiter=turn)


@router.get("/{name}/report")
def get_report(context: Service, name: Name, query: Annotated[VersionQuery, Query()]) -> findings.VersionReport:
    """Accuracy, confusion and likely mislabels, on pictures that the scored model did not train on."""
    return findings.get_report(context, name, query.version)


@router.get("/{name}/subcategories")
def get_subcategories(
    context: Service, name: Name, query: Annotated[VersionQuery, Query()]
) -> findings.VersionSubcategories:
    """Each class's score s, whether it was split and why, and its groups' pictures."""
    return findings.get_subcategories(context, name, query.version)


@router.get("/{name}/map-weights")
def get_map_weights(context: Service, name: Name, query: Annotated[WeightsQuery, Query()]) -> map_weights.MapWeights:
    """How much each level of the trees adds to the leaves' means. With little data, the upper levels add more."""
    return map_weights.get_map_weights(context, name, query.version, query.path())


@router.get("/{name}/map-weights.png", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def plot_map_weights(context: Service, name: Name, query: Annotated[WeightsQuery, Query()]) -> Response:
    """The MAP weights as a plot."""
    return Response(map_weights.plot_map_weights(context, name, query.version, query.path()), media_type="image/png")
