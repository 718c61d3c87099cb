rule compute:
    input:
        graph.run_that_it_reads,  # a run.json, for those that look at trained weights
    output:
        "results/studies/{name}/{hash}/study.json",
    log:
        ".rrm/logs/compute/{name}-{hash}.log",
    priority: 50_000  # they are short, and the first figure needs one
    params:
        job=JOB,
        plan=graph.plan_file,
    conda:
        planning_environment
    message:
        "Computing {wildcards.name}"
    shell:
        "{params.job:q} compute {params.plan:q} {output:q} > {log:q} 2>&1"
