rule write_corpus:
    input:
        scenes=SCENES,
        questions=QUESTIONS,
        images=IMAGES,
    output:
        corpus="results/{dataset}/vectors/corpus.txt",
    log:
        "results/{dataset}/logs/write_corpus.log",
    params:
        # The next rule is a shell command, so the ledger knows its settings only through this one.
        job=lambda w: job(
            "dmgnn.vectors.corpus:write_corpus", content=[glove_script_arguments(w), GLOVE_CODE]
        ),
    run:
        run_job(params.job, input, output, log, threads)


rule fit_glove:
    input:
        rules.write_corpus.output.corpus,
    output:
        "results/{dataset}/vectors/fitted.txt",
    log:
        "results/{dataset}/logs/fit_glove.log",
    conda:
        "../envs/glove.yaml"
    params:
        settings=glove_script_arguments,
        code=GLOVE_CODE,
    shell:
        '"${{DMGNN_GLOVE_PYTHON:-$CONDA_PREFIX/bin/python}}" "$DMGNN_GLOVE_SCRIPT" '
        "{input:q} {output:q} {params.settings} > {log:q} 2>&1"


rule build_embeddings:
    input:
        vectors=lambda w: by_content(w, plan[w].vectors),
        scenes=SCENES,
        questions=QUESTIONS,
        images=IMAGES,
    output:
        table="results/{dataset}/graphs/embeddings.parquet",
        report="results/{dataset}/vectors/coverage.json",
    log:
        "results/{dataset}/logs/build_embeddings.log",
    params:
        job=lambda w: job(
            "dmgnn.vectors.embeddings:build_embeddings",
            content=plan[w].contents.get(plan[w].vectors),
            member=plan[w].vector_member,
            common_words=plan[w].config["vectors"]["common_words"],
        ),
    run:
        run_job(params.job, input, output, log, threads)


EMBEDDINGS = rules.build_embeddings.output.table


rule vectors:
    """Make the embedding table, from pretrained or fitted GloVe."""
    input:
        plan.per_dataset(EMBEDDINGS),
