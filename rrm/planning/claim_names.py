"""Checks that what claims.yaml names exists, so that no verdict is lost to a misspelling.

A name from the package's own params.yaml passes: a study may drop rows and keep their claims.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from rrm.config import params as params_file
from rrm.config.claims import CLAIMS, Claims, Comparison, Fact, Limits, claims_file, wrong_kind
from rrm.config.errors import UserError, suggestion
from rrm.config.params import Panel, Params
from rrm.config.registry import is_outside
from rrm.planning import computations
from rrm.planning.grid import Planner
from rrm.planning.identity import Identities
from rrm.planning.probe import Question
from rrm.records.plan import FIGURE_4

Columns = dict[str, list[str] | None]  # the texts that each can hold, or None for numbers
COUNTS = "counts"


class _Names:
    def __init__(self, params: Params) -> None:
        self.file, self.identities = claims_file(params.root), Identities(params.root)
        self.studies = [params, params_file.load(params_file.template_dir() / "params.yaml")]
        self.tasks = [name for study in self.studies for name in study.task_names]
        self.methods = [name for study in self.studies for name in study.values.methods]
        self.panels: dict[str, list[Panel]] = {FIGURE_4: []}
        for scale in (x for study in self.studies for x in study.values.scales.values()):
            for label, panel in (x for y in scale.panels_by_key().values() for x in y.items()):
                self.panels.setdefault(label, []).append(panel)

    def require(self, at: str, given: Iterable[Any], known: Collection[Any], what: str) -> None:
        for name in (name for name in given if name not in known):
            choices = suggestion(str(name), dict.fromkeys(map(str, known)))
            raise self.file.error(at, f"{name!r} is no {what}. {choices}")

    def require_tasks(self, at: str, given: Iterable[str]) -> None:
        # An import path or another package's id may be chosen by `--config envs` alone.
        plain = (name for name in given if not is_outside(name) and ":" not in name)
        self.require(at, plain, self.tasks, "task")

    @cached_property
    def computations(self) -> dict[str, list[dict[str, Any]]]:
        """By label, its options at each scale. A scale's own mistakes show when it is run."""
        found: dict[str, list[dict[str, Any]]] = {}
        for study in self.studies:
            for name, scale in study.values.scales.items():
                found |= {label: found.get(label, []) for label in scale.computations}
                with suppress(UserError):
                    planner = Planner(study, {"scale": name}, self.identities)
                    for label, section in computations.sections(planner).items():
                        found.setdefault(label, []).append(section)
        return found

    def columns(self, at: str, table: str) -> Columns | None:
        """None where a computation doesn't declare its tables."""
        label, name = table.split("/")
        self.require(at, [label], self.computations, "computation")
        asked = (Question("components:tables", [x]) for x in self.computations[label])
        if not (declared := [x for x in map(self.identities.probe.ask, asked) if x]):
            return None
        self.require(at, [name], [x for tables in declared for x in tables], f"table of {label}")
        merged: Columns = {}
        for column, texts in (x for tables in declared for x in tables.get(name, {}).items()):
            merged[column] = texts and [*(merged.get(column) or []), *texts]
        return merged

    def check_value(self, at: str, columns: Columns, column: str, wanted: str | Limits) -> None:
        self.require(at, [column], columns, "column of that table")
        if isinstance(wanted, str) == (columns[column] is None):
            raise self.file.error(at, wrong_kind(column, wanted))
        if isinstance(wanted, str):
            self.require(at, [wanted], columns[column] or [], f"value of {column}")

    def check_fact(self, at: str, fact: Fact) -> None:
        if columns := self.columns(f"{at}.table", fact.table):
            self.check_value(f"{at}.column", columns, fact.column, fact)
            for column, wanted in fact.where.items():
                self.check_value(f"{at}.where.{column}", columns, column, wanted)

    def check_coverage(self, at: str, rule: Comparison, sides: dict[str, list[str]]) -> None:
        self.require(f"{at}.panels", rule.panels, [COUNTS], "panel that measures coverage")
        self.require(f"{at}.envs", rule.envs, ["clock"], f"task of {COUNTS}")
        self.require(f"{at}.where", rule.where, ["clock", "scale"], f"setting of {COUNTS}")
        if columns := self.columns(at, f"{COUNTS}/curves"):
            for key, names in sides.items():
                self.require(f"{at}.{key}", names, columns["counts"] or [], "kind of count")
            scales = [x for section in self.computations[COUNTS] for x in section.get("scales", [])]
            for key, value in rule.where.items():
                self.require(f"{at}.where.{key}", [value], columns[key] or scales, f"{key} there")

    def check_comparison(self, at: str, rule: Comparison) -> None:
        sides = {"methods": rule.methods, "other": [x for x in [rule.other] if isinstance(x, str)]}
        if rule.measure == "coverage":
            self.check_coverage(at, rule, sides)
            return
        self.require(f"{at}.panels", rule.panels, self.panels, "panel")
        self.require_tasks(f"{at}.envs", rule.envs)
        panels = [panel for label in rule.panels for panel in self.panels[label]]
        place = " or ".join(rule.panels)
        for key, names in sides.items():
            self.require(f"{at}.{key}", names, self.methods, "method")
        # Figure 4 takes any task or method that the command line names.
        for key, names in ({} if FIGURE_4 in rule.panels else sides | {"envs": rule.envs}).items():
            has = [x for panel in panels for x in (panel.envs if key == "envs" else panel.methods)]
            self.require(f"{at}.{key}", names, has, f"part of {place}")
        for key, value in rule.where.items():
            varied = [option for panel in panels for option in panel.vary]
            self.require(f"{at}.where.{key}", [key], varied, f"option that {place} varies")
            values = [x for panel in panels for x in panel.vary.get(key, [])]
            self.require(f"{at}.where.{key}", [value], values, f"value of {key} in {place}")


def check_claims(params: Params) -> None:
    if not (params.root / CLAIMS).exists():  # the package's then applies
        return
    names = _Names(params)
    claims = names.file.parse(Claims)
    for task in claims.bounds:
        names.require_tasks(f"bounds.{task}", [task])
    for label, claim in claims.claims.items():
        if claim.compare:
            names.check_comparison(f"claims.{label}.compare", claim.compare)
        if claim.fact:
            names.check_fact(f"claims.{label}.fact", claim.fact)
