"""Checks that what claims.yaml names exists, so that no verdict is lost to a misspelling.

A name from the package's own params.yaml passes: a study may drop rows and keep their claims.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from rrm.config import components, registry
from rrm.config import params as params_file
from rrm.config.claims import CLAIMS, Claims, Comparison, Fact, Limits, claims_file, wrong_kind
from rrm.config.errors import UserError, suggestion
from rrm.config.params import Panel, Params
from rrm.planning import computations
from rrm.planning.grid import Planner

Columns = dict[str, list[str] | None]  # the texts that each can hold, or None for numbers
COUNTS = "counts"


def _declared_tables(section: dict[str, Any]) -> dict[str, Columns]:
    with components.naming_the_line():
        computation, options = registry.load_section("computation", section)
        return computation(options).tables()


class _Names:
    def __init__(self, params: Params) -> None:
        self.file = claims_file(params.root)
        self.studies = [params, params_file.load(params_file.template_dir() / "params.yaml")]
        self.tasks = [name for study in self.studies for name in study.task_names]
        self.methods = [name for study in self.studies for name in study.values.methods]
        self.panels: dict[str, list[Panel]] = {}  # every entry of a label, a scale's changes too
        self.open_panels = set()  # which take any task or method that the command line names
        for study in self.studies:
            for at, label, panel in study.written_panels():
                self.panels.setdefault(label, []).append(panel)
                if at.startswith("panels.") and not (panel.envs and panel.methods):
                    self.open_panels.add(label)

    def require(self, at: str, given: Iterable[Any], known: Collection[Any], what: str) -> None:
        unknown = [name for name in given if name not in known]
        if unknown:
            choices = suggestion(str(unknown[0]), dict.fromkeys(map(str, known)))
            raise self.file.error(at, f"{unknown[0]!r} is no {what}. {choices}")

    def require_tasks(self, at: str, given: Iterable[str]) -> None:
        # An import path or another package's id may be chosen by `--config envs` alone.
        plain = (name for name in given if ":" not in name)
        self.require(at, plain, self.tasks, "task")

    @cached_property
    def computations(self) -> dict[str, list[dict[str, Any]]]:
        """These are each one's options at each scale, whose own mistakes show when it is run."""
        found: dict[str, list[dict[str, Any]]] = {}
        for study in self.studies:
            for name, scale in study.values.scales.items():
                found |= {label: found.get(label, []) for label in scale.computations}
                with suppress(UserError):
                    planner = Planner(study, {"scale": name})
                    for label, section in computations.sections(planner).items():
                        found.setdefault(label, []).append(section)
        return found

    def columns(self, at: str, table: str) -> Columns | None:
        """Return None where a computation doesn't declare its tables."""
        label, name = table.split("/")
        self.require(at, [label], self.computations, "computation")
        declared = [tables for tables in map(_declared_tables, self.computations[label]) if tables]
        if not declared:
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
        columns = self.columns(f"{at}.table", fact.table)
        if columns:
            self.check_value(f"{at}.column", columns, fact.column, fact)
            for column, wanted in fact.where.items():
                self.check_value(f"{at}.where.{column}", columns, column, wanted)

    def check_coverage(self, at: str, rule: Comparison, sides: dict[str, list[str]]) -> None:
        self.require(f"{at}.panels", rule.panels, [COUNTS], "panel that measures coverage")
        self.require(f"{at}.envs", rule.envs, ["clock"], f"task of {COUNTS}")
        self.require(f"{at}.where", rule.where, ["clock", "scale"], f"setting of {COUNTS}")
        columns = self.columns(at, f"{COUNTS}/curves")
        if columns:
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
        if self.open_panels.isdisjoint(rule.panels):
            tasks = [task for panel in panels for task in panel.envs or []]
            methods = [method for panel in panels for method in panel.methods or []]
            for key, names in sides.items():
                self.require(f"{at}.{key}", names, methods, f"part of {place}")
            self.require(f"{at}.envs", rule.envs, tasks, f"part of {place}")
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
