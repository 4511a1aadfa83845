# snakemake --profile profiles/slurm
# Sized for all of GQA. Threads and GPUs follow the config; docs/cluster.md says what to change.
executor: slurm
jobs: 100
local-cores: 2  # downloads and MLflow, where Snakemake runs
latency-wait: 60  # for a file that another node wrote
retries: 2  # a training that ran out of time, or lost its node, goes on from its checkpoint

default-resources:
  mem_mb: 4000
  runtime: 60

set-threads:
  run_benchmark: 8

set-resources:
  fit_glove:
    mem_mb: 8000
    runtime: 240
  train_model:
    mem_mb: 8000 * attempt
    runtime: 720
    slurm_extra: "'--signal=TERM@120'"  # time to save a checkpoint before the limit
  predict_val:
    mem_mb: 8000
  score_val:
    mem_mb: 8000
  run_benchmark:
    mem_mb: 16000
    runtime: 120
    slurm_extra: "'--exclusive'"  # so that no other job disturbs the timing
