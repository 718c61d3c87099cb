"""This is the shape of claims.yaml: each claim's wording, and the rule that judges it."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rrm.config import yaml_file
from rrm.config.params import Block, check_format, own_or_default
from rrm.config.spellings import Label, Labelled, Names
from rrm.upgrades import FORMAT
from rrm.upgrades.params import upgrade_claims

CLAIMS = "claims.yaml"
Relation = Literal["beats", "trails", "matches", "at-least"]


class Comparison(Block):
    """This sets each of `methods` against `other`, at every setting, for a verdict per task."""

    panels: Names = Field(min_length=1)
    envs: Names = Field(min_length=1)
    measure: Literal["area", "final", "greedy", "longest", "coverage"]
    methods: Names = Field(min_length=1)
    relation: Relation
    where: dict[str, Any] = Field(default_factory=dict)  # only settings with these varied values
    other: float | Label  # a method, or a normalised score

    @model_validator(mode="after")
    def _two_sides(self) -> Self:
        if self.other in self.methods:
            raise ValueError(f"sets '{self.other}' against itself. Take it out of `methods`")
        return self


class Limits(Block):
    at_least: float = -1e300
    at_most: float = 1e300

    @model_validator(mode="after")
    def _some_room(self) -> Self:
        if self.at_least > self.at_most:
            raise ValueError("at_least must not exceed at_most")
        return self


class Fact(Limits):
    """A column of a computation's table must lie within the limits, in all rows or in some."""

    table: Annotated[str, Field(pattern=r"^[\w-]+/[\w-]+$")]
    column: str
    where: dict[str, str | Limits] = Field(default_factory=dict)
    rows: Literal["all", "some"] = "all"


def wrong_kind(column: str, wanted: str | Limits) -> str:
    if isinstance(wanted, str):
        return f"the column '{column}' holds numbers. Select them with at_least and at_most."
    return f"the column '{column}' holds text, so at_least and at_most can't apply to it."


class Claim(Block):
    source: str
    section: str
    wording: str
    compare: Comparison | None = None
    fact: Fact | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if (self.compare is None) == (self.fact is None):
            raise ValueError("needs one rule: compare or fact")
        return self


class Bounds(Block):
    low: float
    high: float

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be less than high")
        return self

    def normalise(self, scores: Any) -> Any:
        return (scores - self.low) / (self.high - self.low)


class Claims(Block):
    format: int = FORMAT
    alpha: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    margin: Annotated[float, Field(gt=0)] = 0.1
    least_seeds: Annotated[int, Field(ge=2)] = 5
    informative: Annotated[float, Field(gt=0)] = 0.3
    solved: float = 0.5
    bounds: Annotated[dict[Label, Bounds], Labelled] = Field(default_factory=dict)
    claims: Annotated[dict[Label, Claim], Labelled] = Field(default_factory=dict)


def claims_file(root: Path) -> yaml_file.YamlFile:
    file = yaml_file.load(own_or_default(root, CLAIMS), prose=("source", "section", "wording"))
    check_format(file)
    return replace(file, data=upgrade_claims(file.data))


def load_claims(root: Path) -> Claims:
    return claims_file(root).parse(Claims)
