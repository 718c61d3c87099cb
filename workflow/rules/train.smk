# No inputs: the hash in the path covers everything that a run depends on.
rule train:
    output:
        "results/runs/{env}/{method}/{seed}-{hash}/run.json",
    log:
        ".rrm/logs/train/{env}/{method}/{seed}-{hash}.log",
    wildcard_constraints:
        seed=r"\d+",
    priority: invocation.priority
    params:
        config=invocation.run_config,
        gpus=invocation.gpus,
    message:
        "Training {wildcards.method} on {wildcards.env}, seed {wildcards.seed}"
    shell:
        "{invocation.job:q} train {params.config:q} {output:q} {params.gpus} > {log:q} 2>&1"
