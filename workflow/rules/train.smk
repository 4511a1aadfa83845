MODEL = "results/{dataset}/models/{model}/seed{seed}"


rule train_model:
    input:
        graphs=GRAPHS,
        embeddings=EMBEDDINGS,
        questions=QUESTIONS,
        images=IMAGES,
    output:
        folder=directory(MODEL),
    log:
        "results/{dataset}/logs/{model}/seed{seed}/train.log",
    priority: 1  # before tracking, whose failure would keep waiting jobs from starting
    threads: plan.threads
    params:
        job=lambda w: job(
            "dmgnn.training.train:train_model",
            settings=plan[w].experiments.settings[w.model],
            seed=int(w.seed),
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule train:
    """Train every model and seed."""
    input:
        plan.per_run(MODEL),
