rule log_model:
    input:
        folders=of_each_seed(MODEL),
        metrics=of_each_seed(METRICS),
        answers=of_each_seed(ANSWERS),
        submissions=of_each_seed(rules.score_val.output.submission),
    output:
        receipt="results/{dataset}/mlflow/models/{model}.json",
    log:
        "results/{dataset}/logs/{model}/track.log",
    localrule: True
    resources:
        mlflow=1,
    params:
        job=lambda w: job(
            "dmgnn.tracking.runs:log_model",
            dataset=w.dataset,
            description=plan[w].title,
            scene_graphs=plan[w].config["scene_graphs"],
            model=w.model,
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule log_run:
    input:
        folders=of_each_run(MODEL),
        metrics=of_each_run(METRICS),
        logged=lambda w: expand(
            rules.log_model.output.receipt,
            dataset=w.dataset,
            model=plan[w].experiments.comparisons[w.comparison],
        ),
        reports=lambda w: reports(w.dataset, w.comparison),
    output:
        receipt="results/{dataset}/mlflow/{comparison}.json",
    log:
        "results/{dataset}/logs/track_{comparison}.log",
    localrule: True
    resources:
        mlflow=1,
    params:
        job=lambda w: job(
            "dmgnn.tracking.runs:log_comparison",
            dataset=w.dataset,
            description=plan[w].title,
            scene_graphs=plan[w].config["scene_graphs"],
            comparison=w.comparison,
            models=each_model(w),
        ),
    run:
        run_job(params.job, input, output, log, threads)


# The receipts that say that a comparison is logged, for each dataset that has it.
tracked = lambda comparison: [
    rules.log_run.output.receipt.format(dataset=name, comparison=comparison)
    for name, dataset in plan.run.items()
    if dataset.experiments.runs(comparison)
]


rule track:
    """Log every model and seed to MLflow, with the tables and figures."""
    input:
        tracked("accuracy"),
