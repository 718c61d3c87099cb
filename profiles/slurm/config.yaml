# snakemake --profile profiles/slurm
executor: slurm
jobs: 100
local-cores: 2
retries: 10 # a job that runs out of time resumes from its checkpoint
latency-wait: 30
slurm-status-command: squeue # sacct would wait forever on a cluster without accounting
default-resources:
  runtime: 60 # minutes
  mem_mb: 4000
  # slurm_account: my-account
  # slurm_partition: my-partition
set-resources:
  train:
    runtime: 240
    # mem_mb: 16000 # by default it follows each run's size
    # gpu: 0 if wildcards.method.startswith("q-") else 1 # tabular runs use no GPU
