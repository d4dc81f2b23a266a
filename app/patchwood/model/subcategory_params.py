"""The parameters of the method `subcategory`, and what it finds out about each class."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from patchwood.subcategories.bayes import Decision, Shape


class SubcategoryParams(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    background: str | None = Field(
        None, description="The class of negatives. Without one, each stands against the rest."
    )
    topics: int = Field(2, ge=2, le=16, description="The most sub-categories of a class.")
    split: Literal["auto", "score", "always", "never"] = Field(
        "auto", description="`score` splits a class whose s is high; `auto` only if cross-validation agrees."
    )
    s_threshold: float = Field(0.5, ge=0, le=1, description="The lowest s that counts as high.")
    min_group: int = Field(4, ge=2, le=10**9, description="A topic with fewer pictures is dissolved.")
    decision: Decision = Field("mixture", description="How the sub-categories' classifiers decide together.")
    words: int = Field(300, ge=2, le=2000, description="The size of the visual vocabulary.")
    restarts: int = Field(4, ge=1, le=50, description="pLSA's random starts.")
    tempering: float = Field(1, ge=0.5, le=1, description="The exponent of tempered EM; 1 is plain EM.")
    components: int = Field(12, ge=1, le=64, description="The dimensions that each classifier's PCA keeps.")
    shared_variance: float = Field(0.6, ge=0, le=1, description="How far both sides' variances are drawn together.")
    residual: bool = Field(True, description="Whether the distance from the PCA subspace is a feature too.")

    @property
    def shape(self) -> Shape:
        return Shape(self.components, self.shared_variance, self.residual)


class Finding(BaseModel):
    """What pLSA found in one class."""

    s: float = Field(description="From 0 to 1: how clearly its pictures belong to one topic each.", examples=[0.59])
    split: bool = Field(description="Whether each group has a classifier of its own.")
    reason: str = Field(examples=["s is at least 0.5, and splitting lowers the cross-validated error from 24% to 19%"])
    groups: list[list[str]] = Field(
        min_length=1, description="Pictures' ids: the largest group first, and in each the most typical picture first."
    )


class FittedSubcategories(BaseModel):
    chosen: SubcategoryParams
    findings: list[Finding | None]  # By class; None for the background.
