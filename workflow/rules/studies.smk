rule compute:
    input:
        invocation.computation_input,
    output:
        "results/studies/{name}/{hash}/study.json",
    log:
        ".rrm/logs/compute/{name}-{hash}.log",
    params:
        options=invocation.computation_options,
    message:
        "Computing {wildcards.name}"
    shell:
        "{invocation.job:q} compute {wildcards.name:q} {params.options:q} {output:q} > {log:q} 2>&1"
