rule ingest_scenes:
    input:
        archive=lambda w: plan[w].scenes,
    output:
        table="results/{dataset}/data/scenes.parquet",
        report="results/{dataset}/data/scenes.json",
    log:
        "results/{dataset}/logs/ingest_scenes.log",
    params:
        job=lambda w: job(
            "dmgnn.datasets.ingest:ingest_scenes",
            members=plan[w].scene_members,
            content=plan[w].contents.get(plan[w].scenes),
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule ingest_questions:
    input:
        archives=lambda w: plan[w].questions,
    output:
        table="results/{dataset}/data/questions.parquet",
        report="results/{dataset}/data/questions.json",
    log:
        "results/{dataset}/logs/ingest_questions.log",
    params:
        job=lambda w: job(
            "dmgnn.datasets.ingest:ingest_questions",
            sets=plan[w].question_sets,
            content=[plan[w].contents.get(path) for path in plan[w].questions],
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule ingest_choices:
    output:
        table="results/{dataset}/data/choices.parquet",
    log:
        "results/{dataset}/logs/ingest_choices.log",
    params:
        job=job("dmgnn.datasets.ingest:ingest_choices"),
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
    """Make the scene and question tables, and set part of train aside."""
    input:
        plan.per_dataset(SCENES, QUESTIONS, CHOICES, IMAGES),
