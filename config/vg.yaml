# Visual Genome's open-ended questions, with its ground-truth graphs. Downloads 1.1 GB.
run: [vg]

datasets:
  vg:
    format: vg
    description: Visual Genome's questions, ground-truth graphs
    # `official`, a mirror's address, or a folder with the files that docs/datasets.md lists.
    source: official
    vectors:
      name: glove.6B.50d
      # Likewise, for glove.6B.zip.
      source: official
    holdout: 0.1  # of all images; 0.2 are reported, which makes 7:1:2
    models: [dmgnn, question-only, commonest]
    seeds: 1
    settings:
      batch_questions: 512
