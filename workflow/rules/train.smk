from rrm.pipeline.resources import gpu_asked


# No inputs: the hash in the path covers everything that a run depends on.
# With several seeds to a job, the output is the last one's, and the job trains the others first.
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
        gpus=lambda wildcards, resources: gpu_asked(resources),
    message:
        "Training {wildcards.method} on {wildcards.env}, up to seed {wildcards.seed}"
    shell:
        "{JOB:q} train {wildcards.hash} {params.gpus} > {log:q} 2>&1"
        " || {JOB:q} ended {wildcards.hash} $? >> {log:q} 2>&1"
