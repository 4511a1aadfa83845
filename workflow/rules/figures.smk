rule draw_learning_curves:
    input:
        folders=of_each_run(MODEL),
    output:
        png=in_report(
            "results/{dataset}/figures/{comparison}_learning_curves.png",
            "learning_curves",
            "Learning curves",
        ),
        pdf="results/{dataset}/figures/{comparison}_learning_curves.pdf",
    log:
        "results/{dataset}/logs/draw_{comparison}_learning_curves.log",
    params:
        job=lambda w: job(
            "dmgnn.figures.curves:draw_learning_curves", models=each_model(w), title=plan[w].title
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule draw_accuracy_by_type:
    input:
        metrics=of_each_run(METRICS),
    output:
        png=in_report(
            "results/{dataset}/figures/{comparison}_by_type.png", "by_type", "Accuracy by type"
        ),
        pdf="results/{dataset}/figures/{comparison}_by_type.pdf",
    log:
        "results/{dataset}/logs/draw_{comparison}_by_type.log",
    params:
        job=lambda w: job(
            "dmgnn.figures.by_type:draw_accuracy_by_type",
            models=each_model(w),
            title=plan[w].title,
            split=plan[w].reported,
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule draw_attention:
    input:
        folders=lambda w: expand(MODEL, dataset=w.dataset, model=panels(w.dataset).values(), seed=0),
        graphs=GRAPHS,
        questions=QUESTIONS,
    output:
        png=in_report(
            "results/{dataset}/figures/attention.png", "attention", "Attention", section="ablation"
        ),
        pdf="results/{dataset}/figures/attention.pdf",
    log:
        "results/{dataset}/logs/draw_attention.log",
    params:
        job=lambda w: job(
            "dmgnn.figures.attention:draw_attention",
            panels=list(panels(w.dataset).items()),
            question_id=plan[w].config.get("figure_question"),
            title=plan[w].title,
        ),
    run:
        run_job(params.job, input, output, log, threads)
