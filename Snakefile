"""snakemake [tune | publish] --cores all [--config scale=quick groups=a,b envs=a,b methods=a,b rungs=0,1 seeds=N]"""


include: "workflow/rules/common.smk"


rule all:
    input:
        records_of_all,
        graph.page,  # report/{scale}/index.html, or report/compare/index.html
        "results/summary/metrics.json",
        "results/summary/curves.csv",
        graph.report_stamp,
        graph.summary_stamp,
    message:
        "Every result is in place"


rule tune:
    input:
        choices_of_tune,
    message:
        "Every method is tuned"


rule publish:
    input:
        records_of_publish,
    log:
        ".rrm/logs/publish.log",
    localrule: True
    params:
        job=JOB,
        plan=latest_plan_file,
    conda:
        planning_environment
    message:
        "Writing the published report"
    shell:
        "{params.job:q} publish {params.plan:q} 2> {log:q}"


include: "workflow/rules/rounds.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/compute.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/evidence.smk"


onstart:
    hooks.start(graph, workflow.local_exec)


onsuccess:
    hooks.succeed(graph)


onerror:
    hooks.fail(graph)
