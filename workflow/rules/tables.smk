rule tabulate:
    input:
        metrics=of_each_run(METRICS),
        answers=of_each_run(ANSWERS),
        folders=of_each_run(MODEL),
    output:
        html=in_report("results/{dataset}/tables/{comparison}.html", "table", "Table"),
        csv=in_report("results/{dataset}/tables/{comparison}.csv", "table", "Table as CSV"),
        latex=in_report("results/{dataset}/tables/{comparison}.tex", "table", "Table as LaTeX"),
        markdown="results/{dataset}/tables/{comparison}.md",
    log:
        "results/{dataset}/logs/tabulate_{comparison}.log",
    params:
        job=lambda w: job(
            "dmgnn.tables.write:write_tables",
            models=each_model(w),
            comparison=w.comparison,
            title=plan[w].title,
            split=plan[w].reported,
            data_format="demo" if plan[w].ingestion.generated else plan[w].config["format"],
            scene_graphs=plan[w].config["scene_graphs"],
        ),
    run:
        run_job(params.job, input, output, log, threads)
