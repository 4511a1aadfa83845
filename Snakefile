# The workflow catalog looks for workflow/Snakefile, and `snakemake` for this file first.
include: "workflow/Snakefile"


rule default:
    input:
        rules.all.input,
