rule log_run:
    input:
        folder=MODEL,
        metrics=METRICS,
    output:
        receipt="results/{dataset}/evaluations/{model}/seed{seed}/mlflow.json",
    log:
        "results/{dataset}/logs/{model}/seed{seed}/track.log",
    params:
        job=lambda w: job(
            "dmgnn.tracking.runs:log_run",
            dataset=w.dataset,
            description=plan[w].title,
            model=w.model,
        ),
    run:
        run_job(params.job, input, output, log, threads)


def tracked(comparison):
    """The receipts that say that a comparison is logged, for each dataset of the run."""
    return plan.per_run(rules.log_run.output.receipt, comparison=comparison)


rule track:
    """Log every model and seed to MLflow."""
    input:
        tracked("accuracy"),
