# The records' times decide nothing here. A stamp is named by the digest of its inputs and code.
rule summarise:
    input:
        ancient(records_of_all),
        graph.unless_stamped(graph.summary_stamp),
    output:
        "results/summary/metrics.json",
        "results/summary/curves.csv",
        stamp=graph.summary_stamp,
    log:
        ".rrm/logs/summarise.log",
    localrule: True
    params:
        job=JOB,
        plan=latest_plan_file,
    conda:
        planning_environment
    message:
        "Summarising the runs"
    shell:
        "{params.job:q} derive {params.plan:q} {output.stamp:q} > {log:q} 2>&1"


rule report:
    input:
        ancient(records_of_all),
        graph.unless_stamped(graph.report_stamp),
    output:
        update(graph.page),  # or Snakemake would delete a page that the user has edited
        stamp=graph.report_stamp,
    log:
        ".rrm/logs/report.log",
    localrule: True
    params:
        job=JOB,
        plan=latest_plan_file,
    conda:
        planning_environment
    message:
        "Writing the report"
    shell:
        "{params.job:q} derive {params.plan:q} {output.stamp:q} 2> {log:q}"


rule first_figure:
    input:
        lambda wildcards: graph.sources(f".rrm/plans/{wildcards.invocation}/all/first-figure"),
    output:
        touch(".rrm/plans/{invocation}/all/first-figure"),
    log:
        ".rrm/plans/{invocation}/all/first-figure.log",
    localrule: True
    priority: 100_000
    params:
        job=JOB,
        plan=latest_plan_file,
    conda:
        planning_environment
    message:
        "Drawing the first figure"
    shell:
        "{params.job:q} first_figure {params.plan:q} 2> {log:q}"
