# No inputs: the hash in the path covers everything that a run depends on.
# A job trains many runs of one program. Its output is the last one's.
rule train:
    output:
        # `update` keeps a run that the trainer of a killed Snakemake has finished meanwhile.
        update("results/runs/{env}/{method}/{seed,[0-9]+}-{hash}/run.json"),
    log:
        ".rrm/logs/train/{env}/{method}/{seed}-{hash}.log",
    priority: graph.priority
    resources:
        mem_mb=graph.megabytes,
    params:
        job=JOB,
        plan=graph.plan_file,
        runs=graph.training_message,
        gpus=lambda wildcards, resources: gpu_asked(resources),
        # Slurm's executor hides the job's limit from it. On one machine nothing enforces a limit.
        limit=lambda wildcards, resources: 0 if workflow.is_main_process else megabytes_asked(resources),
    conda:
        planning_environment
    message:
        "Training {wildcards.method} on {wildcards.env}: {params.runs}"
    shell:
        "RRM_MEMORY_MB={params.limit} {params.job:q} train {params.plan:q} {wildcards.hash} {params.gpus} > {log:q} 2>&1"
        " || {params.job:q} ended {params.plan:q} {wildcards.hash} $? >> {log:q} 2>&1"
