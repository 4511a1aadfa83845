rule run_benchmark:
    input:
        graphs=GRAPHS,
        questions=QUESTIONS,
        images=IMAGES,
    output:
        result="results/{dataset}/bench/{kind}.json",
    log:
        "results/{dataset}/logs/bench_{kind}.log",
    wildcard_constraints:
        kind="kernel|train|predict",
    threads: lambda _: workflow.cores  # all of them, so that no other job disturbs the timing
    resources:
        gpu=gpus(plan.bench["device"]),
    params:
        job=lambda w: job("dmgnn.bench.stage:bench_dataset", kind=w.kind, **plan.bench),
    run:
        run_job(
            params.job,
            input,
            output,
            log,
            min(threads, plan.threads),
            device=plan.bench["device"],
        )


rule log_benchmark:
    input:
        result=rules.run_benchmark.output.result,
    output:
        receipt="results/{dataset}/bench/{kind}.mlflow.json",
    log:
        "results/{dataset}/logs/track_bench_{kind}.log",
    localrule: True
    resources:
        mlflow=1,
    params:
        job=lambda w: job(
            "dmgnn.tracking.benchmarks:log_benchmark",
            dataset=w.dataset,
            scene_graphs=plan[w].config["scene_graphs"],
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule bench:
    """Time the kernel, training and prediction against the plain model."""
    input:
        expand(
            rules.log_benchmark.output.receipt,
            dataset=plan.run,
            kind=["kernel", "train", "predict"],
        ),
