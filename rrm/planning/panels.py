"""Finds a scale's panels: those at the top level of params.yaml, as the scale changes them."""

from dataclasses import dataclass

from rrm.config.errors import suggestion
from rrm.config.params import Panel, Params, Scale


@dataclass(frozen=True)
class ScalePanel:
    group: str
    label: str
    values: Panel
    written_at: str
    changed_at: dict[str, str]  # for each key that a scale gives, where it does

    def at(self, key: str) -> str:
        """Return the dotted key under which params.yaml has one of the panel's keys."""
        return f"{self.changed_at.get(key, self.written_at)}.{key}"

    @property
    def takes_its_group(self) -> bool:
        """This says whether it leaves its tasks or its methods open, as Figure 4 does."""
        return self.values.envs is None or self.values.methods is None


def _as_changed(params: Params, group: str, label: str, entry: Panel, at: str) -> ScalePanel:
    top_level = params.panels.get(group, {})
    if label in top_level:
        changes = {key: getattr(entry, key) for key in entry.model_fields_set}
        values = top_level[label].model_copy(update=changes)
        return ScalePanel(
            group, label, values, f"panels.{group}.{label}", dict.fromkeys(changes, at)
        )
    if entry.envs is None or entry.methods is None:
        known = f" {suggestion(label, top_level)}" if top_level else ""
        problem = f"needs envs and methods, since panels.{group} has no panel {label}.{known}"
        raise params.file.error(at, problem)
    return ScalePanel(group, label, entry, at, {})


def panels_of(params: Params, lineage: dict[str, Scale]) -> list[ScalePanel]:
    """A scale that names panels of a group has only those of it."""
    by_group = {group: ("panels", panels) for group, panels in params.panels.items()}
    for name, scale in lineage.items():
        by_group |= {group: (f"scales.{name}.panels", x) for group, x in scale.panels.items()}
    return [
        _as_changed(params, group, label, entry, f"{at}.{group}.{label}")
        for group, (at, entries) in by_group.items()
        for label, entry in entries.items()
    ]
