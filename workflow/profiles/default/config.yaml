# Snakemake reads this by itself, with or without another --profile.
force-use-threads: true  # or each job would start a second Snakemake
rerun-incomplete: true  # what a kill cut off
keep-going: true  # a model that fails holds back no other
scheduler: greedy  # the default starts a solver for each choice of jobs
max-checksum-file-size: 500MB  # a newer input of the same content reruns nothing
resources:
  mlflow: 1  # jobs write to it in turn, and those that wait should hold no core
