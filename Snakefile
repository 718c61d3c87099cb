"""snakemake [tune | publish] --cores all [--config scale=quick groups=a,b envs=a,b methods=a,b rungs=0,1 seeds=N]"""

from rrm.pipeline import hooks
from rrm.pipeline.graph import CLI, JOB, Graph

graph = Graph(config, workflow)
hooks.prepare(graph)


rule all:
    input:
        graph.page,  # report/{scale}/index.html, or report/compare/index.html
        "results/summary/metrics.json",
        "results/summary/curves.csv",
        graph.report_stamp,
        graph.summary_stamp,
        graph.runs,
        graph.computations,
    message:
        "Every result is in place"


rule tune:
    input:
        graph.products,  # .rrm/tuned/{digest}, for each sweep that has no choice yet
    message:
        "Every method is tuned"


rule publish:
    input:
        graph.products,  # results/published/{path}.json, for each record that is missing
    log:
        ".rrm/logs/publish.log",
    localrule: True
    message:
        "Writing the published report"
    shell:
        "{CLI:q} report > {log:q} 2>&1"


include: "workflow/rules/train.smk"
include: "workflow/rules/compute.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/evidence.smk"


onstart:
    hooks.start(graph)


onsuccess:
    hooks.succeed(graph)


onerror:
    hooks.fail(graph)
