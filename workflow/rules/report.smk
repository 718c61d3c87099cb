# File times decide nothing here. A stamp is named by the digest of its inputs and code.
localrules:
    summarise,
    report,


rule summarise:
    input:
        ancient(invocation.records),
    output:
        "results/summary/metrics.json",
        "results/summary/curves.csv",
        stamp=invocation.summary_stamp,
    log:
        ".rrm/logs/summarise.log",
    params:
        selection=invocation.selection_json,
    message:
        "Summarising the runs"
    shell:
        "{invocation.job:q} derive {params.selection:q} {output.stamp:q} > {log:q} 2>&1"


rule report:
    input:
        ancient(invocation.records),
    output:
        invocation.report_page,
        stamp=invocation.report_stamp,
    log:
        ".rrm/logs/report.log",
    params:
        selection=invocation.selection_json,
    message:
        "Writing the report"
    shell:
        "{invocation.job:q} derive {params.selection:q} {output.stamp:q} > {log:q} 2>&1"
