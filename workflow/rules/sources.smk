rule download_archive:
    output:
        link=str(LINKS / "{address}" / "{name}.zip"),
    log:
        str(LINKS / "{address}" / "{name}.log"),
    wildcard_constraints:
        address="[0-9a-f]{12}",
        name="[^/]+",
    localrule: True  # compute nodes may have no network
    params:
        job=lambda wildcards, output: job(
            "dmgnn.datasets.download:download_and_link",
            follows_code=False,
            **plan.downloads[output.link],
        ),
    run:
        run_job(params.job, input, output, log, threads)


use rule download_archive as download_text with:
    output:
        link=str(LINKS / "{address}" / "{name}.txt"),


rule make_demo:
    output:
        scenes="results/{dataset}/source/sceneGraphs.zip",
        questions="results/{dataset}/source/questions1.2.zip",
    log:
        "results/{dataset}/logs/make_demo.log",
    params:
        job=lambda w: job("dmgnn.datasets.demo:write_demo", **plan[w].config["demo"]),
    run:
        run_job(params.job, input, output, log, threads)


rule download:
    """Fetch and verify the archives."""
    input:
        [archive for dataset in plan.run.values() for archive in dataset.archives],
