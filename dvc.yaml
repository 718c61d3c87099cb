# DVC versions the results, and Snakemake decides what to train. Without `persist`,
# `dvc repro` would delete every run first.
stages:
  all:
    cmd: PYTHONPATH="$PWD:$PYTHONPATH" snakemake --cores all
    deps:
    - Snakefile
    - workflow
    - claims.yaml
    - tuning
    - rrm
    params:
    - params.yaml:
    outs:
    - results/runs:
        persist: true
    - results/studies:
        persist: true
    - results/summary/stamp:
        persist: true
    - results/summary/curves.csv:
        persist: true
    metrics:
    - results/summary/metrics.json:
        persist: true
plots:
- results/summary/curves.csv:
    template: workflow/curves.json
    x: step
    y: discounted_return
