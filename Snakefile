"""snakemake --cores all [--config scale=quick studies=a,b envs=a,b methods=a,b seeds=N]"""

from rrm.pipeline.invocation import Invocation

invocation = Invocation(config, workflow)


rule all:
    input:
        invocation.records,
        invocation.summary_stamp,
        invocation.report_stamp,
        invocation.report_page,
        "results/summary/metrics.json",
        "results/summary/curves.csv",
    message:
        "Every result is in place"


include: "workflow/rules/train.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/report.smk"


onstart:
    invocation.starting(workflow)


onsuccess:
    invocation.succeeded()


onerror:
    invocation.failed()
