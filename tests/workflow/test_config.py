import subprocess
import sys
from dataclasses import fields

import pytest
import yaml

from dmgnn.errors import DmgnnError
from dmgnn.kernels.message_passing import KERNELS
from dmgnn.models.networks import NETWORKS
from dmgnn.pipeline.code_hash import modules_used
from dmgnn.pipeline.config import SCHEMA
from dmgnn.pipeline.plan import Plan
from dmgnn.settings import ModelSettings, TrainingSettings
from tests.scenes import REPOSITORY


def plan(model=None, **dataset):
    dataset = {"format": "gqa", "models": ["mine"]} | dataset
    return Plan({"run": ["d"], "datasets": {"d": dataset}, "models": {"mine": model}})


def test_the_schema_lists_the_codes_settings_and_kernels():
    names = [field.name for kind in (ModelSettings, TrainingSettings) for field in fields(kind)]
    assert list(SCHEMA["$defs"]["setting_values"]["properties"]) == names
    assert set(SCHEMA["$defs"]["kernel"]["enum"]) == {"auto", *KERNELS}
    assert SCHEMA["$defs"]["setting_values"]["properties"]["architecture"]["enum"] == [*NETWORKS]


def test_a_models_settings_win_over_the_datasets_and_are_typed():
    own = {"learning_rate": "1e-4", "use_extra_questions": "false", "decay_at": ["0.5"]}
    dataset = plan(own, settings={"learning_rate": 1, "epochs": "3"}).datasets["d"]
    settings = dataset.experiments.settings["mine"]
    assert [settings[name] for name in (*own, "epochs", "steps")] == [1e-4, False, [0.5], 3, 5]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": {"learning_rat": 1}}, "models.mine: unknown key .* 'learning_rate'"),
        ({"model": {"kernel": "numbaa"}}, "mine.kernel: unknown value .* 'numba'"),
        ({"model": {"boxes": "flase"}}, "mine.boxes: unknown value .* 'false'"),
        ({"seed": 2}, "datasets.d: unknown key 'seed'; did you mean 'seeds'"),
        ({"model": {"epochs": 0}}, "mine.epochs: 0 is less than"),
        ({"model": {"learning_rate": float("nan")}}, "mine.learning_rate"),
        ({"model": {"steps": [1, -1]}}, "mine.steps.1: -1 is less than"),
        ({"model": {"steps": []}}, "mine.steps: .. should be non-empty"),
        ({"model": {"gates": ["relu", "sigmod"]}}, "mine.gates.1: unknown value .* 'sigmoid'"),
        ({"model": {"like": "mind"}}, "mine.like: unknown model 'mind'"),
        ({"model": {"like": "mine"}}, "mine is like mine"),
        ({"settings": {"like": "mine"}}, "settings: unknown key 'like'"),
        ({"seeds": {"mind": 2}}, "seeds: unknown model 'mind'"),
        ({"questions": "generated", "choices": True}, "choices: generated questions"),
        ({"model": {"heads": 7}}, "multiple of heads"),
        ({"models": ["mind"]}, "unknown model 'mind'; did you mean 'mine'"),
        ({"models": ["../up"]}, "does not match"),
        ({"source": "no/such/folder"}, "needs no/such/folder/sceneGraphs.zip"),
    ],
)
def test_a_mistake_is_named_before_any_job(changes, message):
    with pytest.raises(DmgnnError, match=message):
        plan(**changes)


@pytest.mark.parametrize(
    ("key", "name", "message"),
    [("datasets", "dmeo", "dataset 'dmeo'.* 'demo'"), ("models", "dmgn", "model 'dmgn'.* 'dmgnn'")],
)
def test_a_change_under_a_mistyped_name_is_refused(key, name, message):
    config = yaml.safe_load((REPOSITORY / "config/config.yaml").read_text())
    config["models"] |= {"dmgnn2": {"like": "dmgnn"}, "wide": {"hidden": 99}}  # unused, and meant
    Plan(config)
    config[key][name] = {}
    with pytest.raises(DmgnnError, match=message):
        Plan(config)


def test_a_checksum_belongs_to_its_address():
    def checksums(**dataset):
        return {each["url"]: each["sha256"] for each in plan(**dataset).downloads.values()}

    official = checksums()
    assert official["https://downloads.cs.stanford.edu/nlp/data/gqa/questions1.2.zip"][:4] == "cffe"
    mirrored = checksums(source="http://127.0.0.1/gqa/")
    assert mirrored["http://127.0.0.1/gqa/questions1.2.zip"] is None


@pytest.mark.parametrize("module", ["dmgnn.training.train", "dmgnn.datasets.ingest"])
def test_the_code_hash_covers_all_that_python_imports(module):
    program = (
        f"import sys, {module};"
        "print(*(n for n, m in sys.modules.items() if n.startswith('dmgnn.')"
        " and not hasattr(m, '__path__')))"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert module in imported
    assert set(imported) <= modules_used(module)


def test_packages_hold_no_code_that_the_hash_would_miss():
    assert {path.stat().st_size for path in REPOSITORY.glob("dmgnn/*/**/__init__.py")} == {0}
    assert "dmgnn.asking.asker" in modules_used("dmgnn.cli.ask")  # through `dmgnn.load`
    assert "dmgnn.__init__" not in modules_used("dmgnn.training.train", "dmgnn.datasets.download")


def test_a_sweep_runs_each_combination_under_a_readable_name():
    swept = {"steps": [1, "2"], "learning_rate": ["1e-4"], "decay_at": [[0.5, 0.9], []]}
    experiments = plan(swept, seeds=2).datasets["d"].experiments
    assert len(experiments.runs()) == 8
    settings = experiments.settings["mine+decay_at=0.5_0.9+learning_rate=0.0001+steps=2"]
    assert [settings[name] for name in swept] == [2, 1e-4, [0.5, 0.9]]


def test_a_setting_that_a_model_does_not_read_makes_no_training():
    def settings(**dataset):
        return plan({"architecture": "question-only"}, **dataset).datasets["d"].experiments.settings

    assert settings(settings={"steps": [1, 2], "hidden": 7}) == settings()


def test_a_dataset_can_set_one_models_settings_and_seeds():
    changes = {"model_settings": {"mine": {"epochs": 3}}, "seeds": {"default": 5, "mine": 2}}
    experiments = plan({"epochs": 9}, **changes).datasets["d"].experiments
    assert experiments.runs() == [("mine", 0), ("mine", 1)]
    assert experiments.settings["mine"]["epochs"] == 3


def test_a_model_starts_from_the_one_that_it_is_like():
    models = {"mine": {"like": "base", "steps": 1}, "base": {"steps": 2, "epochs": 2, "hidden": 2}}
    dataset = {"format": "gqa", "models": ["mine"], "settings": {"epochs": 3, "answers": 3}}
    dataset["model_settings"] = {"base": {"hidden": 4, "steps": 4}}
    found = Plan({"run": ["d"], "datasets": {"d": dataset}, "models": models})
    settings = found.datasets["d"].experiments.settings["mine"]
    assert [settings[name] for name in ("steps", "epochs", "answers", "hidden")] == [1, 2, 3, 4]


def test_a_sweep_that_a_model_overrides_is_warned_of():
    def warnings(model):
        return plan(model, settings={"epochs": [1, 2]}).datasets["d"].experiments.warnings

    assert not warnings({"steps": 1})
    assert "mine sets its own epochs" in warnings({"epochs": 3})[0]


def test_sizes_need_not_suit_a_model_that_is_not_run():
    models = {"mine": {"heads": 4}, "other": {}}
    dataset = {"format": "gqa", "models": ["mine"], "settings": {"question_hidden": 64}}
    config = {"run": ["d"], "datasets": {"d": dataset}, "models": models, "ablation": ["other"]}
    assert Plan(config).datasets["d"].experiments.runs() == [("mine", 0)]
