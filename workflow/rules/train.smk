MODEL = "results/{dataset}/models/{model}/seed{seed}"
# Not an output, which a failure would delete.
CHECKPOINTS = "results/{dataset}/checkpoints/{model}/seed{seed}"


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
    priority: 1  # so that small jobs do not keep the cores from it
    threads: plan.threads
    resources:
        gpu=lambda w: gpus(settings_of(w)["device"], plan.config["devices"]),
    params:
        job=lambda w: job(
            "dmgnn.training.train:train_model",
            uses=[NETWORKS[settings_of(w)["architecture"]]],
            settings=settings_of(w),
            seed=int(w.seed),
        ),
    run:
        run_job(
            params.job,
            input,
            output,
            log,
            threads,
            device=settings_of(wildcards)["device"],
            processes=plan.config["devices"],
            checkpoints=CHECKPOINTS.format(**wildcards),
            checkpoint_seconds=plan.config["checkpoint_seconds"],
        )


rule train:
    """Train every model and seed."""
    input:
        plan.per_run(MODEL),
