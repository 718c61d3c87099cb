# DVC versions the results, and Snakemake decides what to train. DVC can't see all that a run
# depends on, so the stage always runs.
stages:
  all:
    cmd:
    - PYTHONPATH="$PWD:$PYTHONPATH" sh -c 'snakemake \${SNAKEMAKE_ARGS:---cores all}'
    - PYTHONPATH="$PWD:$PYTHONPATH" python -P -m rrm.tracking.dvc_copy
    always_changed: true
    params:
    - params.yaml:
    outs:
    # A copy of the runs and computations. DVC deletes from its outputs what it hasn't recorded.
    - results/dvc:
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
