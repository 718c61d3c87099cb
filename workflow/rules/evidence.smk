# Both rules go before any training, so that a stopped invocation keeps what it has finished.
rule choose:
    input:
        lambda wildcards: invocation.products[f".rrm/tuned/{wildcards.digest}"],
    output:
        temp(touch(".rrm/tuned/{digest}")),
    log:
        ".rrm/logs/choose/{digest}.log",
    localrule: True
    priority: 100_000
    message:
        "Choosing a sweep's best trial"
    shell:
        "{invocation.job:q} choose {invocation.plan.scale:q} {wildcards.digest} {input[0]:q}"
        " > {log:q} 2>&1"


rule store:
    input:
        lambda wildcards: invocation.products[f"results/published/{wildcards.path}.json"],
    output:
        "results/published/{path}.json",
    log:
        ".rrm/logs/store/{path}.log",
    localrule: True
    priority: 100_000
    message:
        "Publishing {wildcards.path}"
    shell:
        "{invocation.job:q} store {output:q} {input:q} > {log:q} 2>&1"
