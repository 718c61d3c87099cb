# Both rules go before any training, so that a stopped invocation keeps what it has finished.
rule choose:  # adds to tuning/{scale}.json, which all sweeps share
    input:
        lambda wildcards: graph.sources(".rrm/plans/{invocation}/tune/chosen/{digest}".format(**wildcards)),
    output:
        touch(".rrm/plans/{invocation}/tune/chosen/{digest}"),
    log:
        ".rrm/plans/{invocation}/tune/choose-{digest}.log",
    localrule: True
    priority: 100_000
    params:
        job=JOB,
        plan=latest_plan_file,
    conda:
        planning_environment
    message:
        "Fitting tuning's runs, and choosing settings"
    shell:
        "{params.job:q} choose {params.plan:q} {wildcards.digest} > {log:q} 2>&1"


rule store:
    input:
        lambda wildcards: graph.sources(f"results/published/{wildcards.path}.json"),
    output:
        "results/published/{path}.json",
    log:
        ".rrm/logs/store/{path}.log",
    localrule: True
    priority: 100_000
    params:
        job=JOB,
        plan=latest_plan_file,
    conda:
        planning_environment
    message:
        "Publishing {wildcards.path}"
    shell:
        "{params.job:q} store {params.plan:q} {output:q} > {log:q} 2>&1"
