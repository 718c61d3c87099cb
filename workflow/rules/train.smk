RUN = "results/runs/{env}/{method}/{seed,[0-9]+}-{hash}/run.json"
RUN_LOG = ".rrm/logs/train/{env}/{method}/{seed}-{hash}.log"

if invocation.plan.seeds_per_job == 1:

    # No inputs: the hash in the path covers everything that a run depends on.
    rule train:
        output:
            RUN,
        log:
            RUN_LOG,
        priority: invocation.priority
        params:
            config=invocation.run_config,
            gpus=invocation.gpus,
        message:
            "Training {wildcards.method} on {wildcards.env}, seed {wildcards.seed}"
        shell:
            "{invocation.job:q} train {params.config:q} {wildcards.hash} {params.gpus} > {log:q} 2>&1"

else:

    # Snakemake deletes a job's outputs before it starts. So this job declares no run, and
    # trains the missing seeds into staging folders.
    rule train:
        output:
            temp(touch(".rrm/batches/{batch}")),
        log:
            ".rrm/logs/train/{batch}.log",
        priority: invocation.batch_priority
        params:
            batch=invocation.batch_arguments,
            gpus=invocation.gpus,
        message:
            "Training a batch of seeds"
        shell:
            "{invocation.job:q} stage {params.batch:q} {params.gpus} > {log:q} 2>&1"

    rule unstage:
        input:
            invocation.batch_marker,
        output:
            RUN,
        log:
            RUN_LOG,
        localrule: True
        priority: 100_000
        params:
            config=invocation.run_config,
        message:
            "Filing {wildcards.method} on {wildcards.env}, seed {wildcards.seed}"
        shell:
            "{invocation.job:q} unstage {params.config:q} {wildcards.hash} > {log:q} 2>&1"
