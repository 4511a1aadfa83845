rule build_dual_graphs:
    input:
        scenes=SCENES,
    output:
        object_graph="results/{dataset}/graphs/object_graph.parquet",
        relation_graph="results/{dataset}/graphs/relation_graph.parquet",
        attributes="results/{dataset}/graphs/attributes.parquet",
    log:
        "results/{dataset}/logs/build_dual_graphs.log",
    params:
        job=job("dmgnn.graphs.dual:write_dual_graphs"),
    run:
        run_job(params.job, input, output, log, threads)


GRAPHS = list(rules.build_dual_graphs.output)


rule graphs:
    """Make the dual graphs and their embedding table."""
    input:
        plan.per_dataset(*GRAPHS, EMBEDDINGS),
