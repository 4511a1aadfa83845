from dmgnn.pipeline.generation import DETECTOR, GENERATOR, SHARD

DETECTORS = {each.generation.detector_key: each.generation for each in plan.datasets.values()}


rule fetch_detector:
    output:
        folder=directory(DETECTOR),
    log:
        f"{DETECTOR}.log",
    wildcard_constraints:
        detector="[0-9a-f]{16}",
    localrule: True  # it needs the network
    params:
        job=lambda w: job(
            "dmgnn.generation.detector:fetch_detector",
            follows_code=False,
            content=DETECTORS[w.detector].detector_content,
            source=DETECTORS[w.detector].detector_source,
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule detect_shard:
    input:
        unpack(lambda w: plan.shard(w)[0].files),
    output:
        table=SHARD,
    log:
        SHARD.replace(".parquet", ".log"),
    threads: plan.threads
    resources:
        gpu=lambda w: gpus(plan.shard(w)[0].settings["device"]),
    params:
        job=lambda w: job(
            plan.shard(w)[0].function, content=plan.shard(w)[1], **plan.shard(w)[0].settings
        ),
    run:
        run_job(
            params.job,
            input,
            output,
            log,
            threads,
            device=plan.shard(wildcards)[0].settings["device"],
        )


rule train_generator:
    input:
        graphs=GRAPHS,
        images=IMAGES,
        embeddings=EMBEDDINGS,
        detector=lambda w: plan[w].generation.detector,
        detections=lambda w: list(plan[w].generation.shards),
        evaluated=lambda w: expand(QUESTIONS, dataset=plan[w].generation.users_with_questions),
        drawn_from=lambda w: sum(plan.drawn_from(w.dataset), []),
    output:
        folder=directory(GENERATOR),
    log:
        "results/{dataset}/logs/train_generator.log",
    threads: min(plan.threads, 2)  # its steps are small
    resources:
        mem_mb=16000,  # the default 20,000 pictures' features are 4 GB, and are held twice
        runtime=240,
    params:
        job=lambda w: job(
            "dmgnn.generation.train:train_generator",
            settings=plan[w].generation.settings,
            shards=list(map(len, plan.drawn_from(w.dataset))),
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule measure_generator:
    input:
        generator=GENERATOR,
        graphs=GRAPHS,
        images=IMAGES,
        detections=rules.train_generator.input.detections,
    output:
        html=in_report("results/{dataset}/tables/scene_graphs.html", "table", "Recall", "generator"),
        csv="results/{dataset}/tables/scene_graphs.csv",
        latex="results/{dataset}/tables/scene_graphs.tex",
        markdown="results/{dataset}/tables/scene_graphs.md",
    log:
        "results/{dataset}/logs/measure_generator.log",
    resources:
        mem_mb=8000,
    params:
        job=lambda w: job("dmgnn.tables.recall:write_recall", title=plan[w].title),
    run:
        run_job(params.job, input, output, log, threads)


rule compare_graph_sources:
    input:
        generator=GENERATOR,
        detections=rules.train_generator.input.detections,
        questions=QUESTIONS,
        folders=lambda w: plan.per_run(MODEL, w.dataset),
        answers=lambda w: plan.per_run(ANSWERS, w.dataset),
    output:
        html=in_report("results/{dataset}/tables/graph_sources.html", "table", "Loss", "generator"),
        csv="results/{dataset}/tables/graph_sources.csv",
        latex="results/{dataset}/tables/graph_sources.tex",
        markdown="results/{dataset}/tables/graph_sources.md",
    log:
        "results/{dataset}/logs/compare_graph_sources.log",
    threads: plan.threads
    params:
        job=lambda w: job(
            "dmgnn.tables.graph_sources:write_graph_sources",
            models=[model for model, _ in plan[w].experiments.runs()],
            title=plan[w].title,
        ),
    run:
        run_job(params.job, input, output, log, threads)


scene_graph_reports = lambda: expand(
    rules.measure_generator.output, dataset=plan.trainers(only_used=True)
)


rule generator:
    """Train the generator of each dataset that has pictures, and measure its recall."""
    input:
        expand(rules.measure_generator.output, dataset=plan.trainers()),


rule graph_sources:
    """Tabulate the accuracy that is lost from ground-truth to generated graphs."""
    input:
        expand(rules.compare_graph_sources.output, dataset=plan.trainers()),
