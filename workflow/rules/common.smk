import os
import re
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from dmgnn.errors import DmgnnError
from dmgnn.files import digest
from dmgnn.models.networks import NETWORKS
from dmgnn.pipeline.config_files import merged_config
from dmgnn.pipeline.experiments import COMPARISONS
from dmgnn.pipeline.jobs import job, run_job
from dmgnn.pipeline.ledger import correct_records
from dmgnn.pipeline.lifeline import LIFELINE
from dmgnn.pipeline.locator import LINKS, link_downloads
from dmgnn.pipeline.plan import Plan
from dmgnn.tables.paper import attention_panels
from dmgnn.tracking.receipts import remove_void_receipts
from dmgnn.tracking.store import how_to_open

try:
    # Snakemake skips the `configfile` of a module.
    plan = Plan(config if workflow.modifier.is_main_snakefile() else merged_config([], config))
except DmgnnError as error:
    raise WorkflowError(str(error)) from None

for dataset in plan.run.values():
    for warning in dataset.experiments.warnings:
        logger.warning(warning)

# What Snakemake cannot see for itself. A cluster's jobs read this file too, and must leave it be.
if workflow.is_main_process:
    correct_records()
    link_downloads(plan.downloads)
    for receipts in ("*/mlflow/**/*.json", "*/bench/*.mlflow.json"):
        remove_void_receipts(Path("results").glob(receipts))

GLOVE_SCRIPT = ROOT / "workflow" / "scripts" / "fit_glove.py"
GLOVE_CODE = digest([GLOVE_SCRIPT.read_text("utf-8")])

# Through the environment: a path in the rule would make moving the checkout a reason to rerun.
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
os.environ.update(
    DMGNN_GLOVE_PYTHON="" if IN_CONDA else sys.executable,
    DMGNN_GLOVE_SCRIPT=str(GLOVE_SCRIPT),
)


wildcard_constraints:
    dataset="|".join(map(re.escape, plan.datasets)),
    comparison="|".join(COMPARISONS),
    model="[^/]+",
    seed="0|[1-9][0-9]*",


def glove_script_arguments(wildcards):
    settings = plan[wildcards].config["vectors"]["fit"]
    return [f"--{name}={value}" for name, value in sorted(settings.items())]


def by_content(wildcards, files):
    """The user's own files count by their content, which is in the job's param, and not by date."""
    if isinstance(files, dict):
        return {name: by_content(wildcards, each) for name, each in files.items()}
    if isinstance(files, list):
        return [by_content(wildcards, each) for each in files]
    return ancient(files) if files in plan[wildcards].contents else files


def settings_of(wildcards):
    return plan[wildcards].experiments.settings[wildcards.model]


def gpus(device, count=1):
    return 0 if device == "cpu" else count


def of_each_seed(pattern):
    """An input function for that file of every seed of a model."""
    return lambda w: expand(pattern, **w, seed=range(plan[w].experiments.seeds[w.model]))


def of_each_run(pattern):
    """An input function for that file of every run in a comparison."""
    return lambda w: plan.per_run(pattern, w.dataset, w.comparison)


def each_model(wildcards):
    """The model of each of those runs."""
    return [model for model, _ in plan[wildcards].experiments.runs(wildcards.comparison)]


def panels(dataset):
    """The ablation's model for each column of the attention figure."""
    experiments = plan.datasets[dataset].experiments
    return attention_panels({m: experiments.settings[m] for m, _ in experiments.runs("ablation")})


def in_report(path, caption, item, section="{comparison}"):
    return report(
        path,
        caption=f"../report/{caption}.rst",
        category="{dataset}",
        subcategory=section,
        labels={"result": item},
    )


def reports(dataset, comparison):
    """The paths of a comparison's tables and figures."""
    made = [rules.tabulate, rules.draw_learning_curves, rules.draw_accuracy_by_type]
    if comparison == "ablation" and panels(dataset):
        made.append(rules.draw_attention)
    paths = [path for each in made for path in each.output]
    return [path.format(dataset=dataset, comparison=comparison) for path in paths]


def all_reports(comparison, folder=""):
    return [
        path
        for name, dataset in plan.run.items()
        if dataset.experiments.runs(comparison)
        for path in reports(name, comparison)
        if path.startswith(f"results/{name}/{folder}")
    ]


def check_models(jobs):
    """Sizes must suit only the models that are about to train."""
    for wildcards in (each.wildcards for each in jobs if each.name == rules.train_model.rule.name):
        try:
            plan[wildcards].experiments.check(wildcards.model)
        except DmgnnError as error:
            raise WorkflowError(str(error)) from None


def show_results(jobs):
    jobs = list(jobs)
    for table in (each.output.markdown for each in jobs if each.name == rules.tabulate.rule.name):
        print("", Path(table).read_text(encoding="utf-8"), f"Table: {table}", sep="\n")
    if any(each.name in (rules.log_run.rule.name, rules.log_benchmark.rule.name) for each in jobs):
        print(f"Compare the runs in MLflow:\n  {how_to_open()}\n")
