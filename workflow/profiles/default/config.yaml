# Snakemake reads this by itself, with or without another --profile.
force-use-threads: true  # or each job would start a second Snakemake
rerun-incomplete: true  # what a kill cut off
keep-going: true  # a model that fails holds back no other
scheduler: greedy  # the default starts a solver for each choice of jobs
