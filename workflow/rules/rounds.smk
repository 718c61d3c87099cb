# A round's records say which runs the next one needs, such as further seeds.
checkpoint next_round:
    input:
        lambda wildcards: graph.round(wildcards.target, int(wildcards.number) - 1).outputs,
    output:
        ".rrm/plans/{invocation}/{target}/{number,[0-9]+}.json",
    log:
        ".rrm/plans/{invocation}/{target}/{number}.log",
    localrule: True
    params:
        job=JOB,
    conda:
        planning_environment
    message:
        "Planning round {wildcards.number} of {wildcards.target}"
    shell:
        "{params.job:q} next_round {output:q} > {log:q} 2>&1"
