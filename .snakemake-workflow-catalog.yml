usage:
  mandatory-flags:
    desc: None. Install the dmgnn package of the same version in Snakemake's environment first.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
