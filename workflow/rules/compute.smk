rule compute:
    input:
        graph.run_that_it_reads,  # a run.json, for those that look at trained weights
    output:
        "results/studies/{name}/{hash}/study.json",
    log:
        ".rrm/logs/compute/{name}-{hash}.log",
    message:
        "Computing {wildcards.name}"
    shell:
        "{JOB:q} compute {output:q} > {log:q} 2>&1"
