# File times decide nothing here. A stamp is named by the digest of its inputs and code.
localrules:
    summarise,
    report,


rule summarise:
    input:
        ancient(graph.runs),
        ancient(graph.computations),
    output:
        "results/summary/metrics.json",
        "results/summary/curves.csv",
        stamp=graph.summary_stamp,
    log:
        ".rrm/logs/summarise.log",
    message:
        "Summarising the runs"
    shell:
        "{JOB:q} derive {output.stamp:q} > {log:q} 2>&1"


rule report:
    input:
        ancient(graph.runs),
        ancient(graph.computations),
    output:
        graph.page,
        stamp=graph.report_stamp,
    log:
        ".rrm/logs/report.log",
    message:
        "Writing the report"
    shell:
        "{JOB:q} derive {output.stamp:q} > {log:q} 2>&1"
