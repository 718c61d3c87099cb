"""snakemake [tune | publish] --cores all [--config scale=quick studies=a,b envs=a,b methods=a,b seeds=N]"""

from rrm.pipeline.invocation import Invocation

invocation = Invocation(config, workflow)


rule all:
    input:
        invocation.needs("all"),
    message:
        "Every result is in place"


rule tune:
    input:
        invocation.needs("tune"),
    message:
        "Every method is tuned"


rule publish:
    input:
        invocation.needs("publish"),
    log:
        ".rrm/logs/publish.log",
    localrule: True
    message:
        "Writing the published report"
    shell:
        "{invocation.cli:q} report > {log:q} 2>&1"


include: "workflow/rules/train.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/evidence.smk"


onstart:
    invocation.starting(workflow)


onsuccess:
    invocation.succeeded()


onerror:
    invocation.failed()
