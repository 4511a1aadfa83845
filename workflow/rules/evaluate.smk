rule predict_val:
    input:
        folder=MODEL,
        graphs=GRAPHS,
        questions=QUESTIONS,
        images=IMAGES,
    output:
        predictions="results/{dataset}/evaluations/{model}/seed{seed}/predictions.parquet",
        overlap="results/{dataset}/evaluations/{model}/seed{seed}/overlap.json",
    log:
        "results/{dataset}/logs/{model}/seed{seed}/predict.log",
    threads: plan.threads
    resources:
        gpu=lambda w: gpus(settings_of(w)["device"]),
    params:
        job=lambda w: job(
            "dmgnn.evaluation.predict:predict_val",
            device=settings_of(w)["device"],
            kernel=settings_of(w)["kernel"],
        ),
    run:
        run_job(params.job, input, output, log, threads, device=settings_of(wildcards)["device"])


rule score_val:
    input:
        questions=QUESTIONS,
        choices=CHOICES,
        images=IMAGES,
        folder=MODEL,
        predictions=rules.predict_val.output.predictions,
        overlap=rules.predict_val.output.overlap,
    output:
        metrics="results/{dataset}/evaluations/{model}/seed{seed}/metrics.json",
        answers="results/{dataset}/evaluations/{model}/seed{seed}/answers.parquet",
        submission="results/{dataset}/evaluations/{model}/seed{seed}/submission.json",
    log:
        "results/{dataset}/logs/{model}/seed{seed}/score.log",
    params:
        job=job("dmgnn.evaluation.score:score_val"),
    run:
        run_job(params.job, input, output, log, threads)


METRICS = rules.score_val.output.metrics
ANSWERS = rules.score_val.output.answers


rule evaluate:
    """Score every model and seed on the reported split."""
    input:
        plan.per_run(METRICS),
