# Both rules go before any training, so that a stopped invocation keeps what it has finished.
rule choose:  # adds to tuning/{scale}.json, which all sweeps share
    input:
        lambda wildcards: graph.sources(f".rrm/tuned/{wildcards.digest}"),  # its trials' run.json
    output:
        temp(touch(".rrm/tuned/{digest}")),
    log:
        ".rrm/logs/choose/{digest}.log",
    localrule: True
    priority: 100_000
    message:
        "Choosing a sweep's best trial"
    shell:
        "{JOB:q} choose {wildcards.digest} > {log:q} 2>&1"


rule store:
    input:
        lambda wildcards: graph.sources(f"results/published/{wildcards.path}.json"),
    output:
        "results/published/{path}.json",
    log:
        ".rrm/logs/store/{path}.log",
    localrule: True
    priority: 100_000
    message:
        "Publishing {wildcards.path}"
    shell:
        "{JOB:q} store {output:q} > {log:q} 2>&1"
