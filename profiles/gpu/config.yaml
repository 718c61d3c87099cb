# snakemake --cores all --profile profiles/gpu
# Each training job waits for a GPU of its own. The other jobs stay on the CPU.
set-resources:
  train:
    gpu: 1
