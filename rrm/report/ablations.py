"""The ablations: one block for each panel."""

from rrm.analysis.results import Results
from rrm.config.identity import folder_name
from rrm.report.document import Chapter
from rrm.report.exploration import curves_figure, final_table

REWARDED = {"discounted_return": "discounted return"}
UNREWARDED = {"coverage": "states ever visited", "episode_coverage": "states per episode"}


def write(chapter: Chapter, results: Results) -> None:
    cells = results.of_study("ablations")
    for panel in dict.fromkeys(cell.panel for cell in cells if cell.runs):
        here = [cell for cell in cells if cell.panel == panel]
        unrewarded = all(cell.config.agent.get("reward_scale") == 0 for cell in here)
        chapter.heading(panel)
        if unrewarded:
            chapter.text(
                "The task's reward is switched off, so coverage shows what each bonus alone "
                "explores. Without a bonus the agent then acts about at random."
            )
        for metric, label in (UNREWARDED if unrewarded else REWARDED).items():
            name = f"ablation-{folder_name(panel)}-{metric.replace('_', '-')}"
            caption = f"{label.capitalize()}: means over seeds, with 95% intervals."
            chapter.figure(curves_figure(results, here, metric, label), name, caption)
            final_table(chapter, results, here, metric, name, f"{label.capitalize()} at the end.")
