rule ingest_scenes:
    input:
        unpack(lambda w: by_content(w, plan[w].ingestion.scenes.files)),
    output:
        table="results/{dataset}/data/scenes.parquet",
        report="results/{dataset}/data/scenes.json",
    log:
        "results/{dataset}/logs/ingest_scenes.log",
    params:
        job=lambda w: plan[w].ingest_job(plan[w].ingestion.scenes),
    run:
        run_job(params.job, input, output, log, threads)


rule ingest_questions:
    input:
        unpack(lambda w: by_content(w, plan[w].ingestion.questions.files)),
    output:
        table="results/{dataset}/data/questions.parquet",
        report="results/{dataset}/data/questions.json",
    log:
        "results/{dataset}/logs/ingest_questions.log",
    params:
        job=lambda w: plan[w].ingest_job(plan[w].ingestion.questions),
    run:
        run_job(params.job, input, output, log, threads)


rule ingest_choices:
    input:
        unpack(lambda w: by_content(w, plan[w].ingestion.choices.files)),
        questions=rules.ingest_questions.output.table,
    output:
        table="results/{dataset}/data/choices.parquet",
    log:
        "results/{dataset}/logs/ingest_choices.log",
    params:
        job=lambda w: plan[w].ingest_job(plan[w].ingestion.choices),
    run:
        run_job(params.job, input, output, log, threads)


rule assign_roles:
    input:
        scenes=rules.ingest_scenes.output.table,
        questions=rules.ingest_questions.output.table,
    output:
        images="results/{dataset}/data/images.parquet",
        report="results/{dataset}/data/images.json",
    log:
        "results/{dataset}/logs/assign_roles.log",
    params:
        job=lambda w: job("dmgnn.datasets.split:assign_roles", holdout=plan[w].config["holdout"]),
    run:
        run_job(params.job, input, output, log, threads)


SCENES = rules.ingest_scenes.output.table
QUESTIONS = rules.ingest_questions.output.table
CHOICES = rules.ingest_choices.output.table
IMAGES = rules.assign_roles.output.images


rule ingest:
    """Make the scene, question and choice tables, and set part of train aside."""
    input:
        plan.per_dataset(SCENES, QUESTIONS, CHOICES, IMAGES),
