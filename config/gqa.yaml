# All of GQA's balanced questions, with its ground-truth graphs. Downloads 2.4 GB.
run: [gqa]

datasets:
  gqa:
    format: gqa
    description: GQA's balanced questions, ground-truth graphs
    # `official`, a mirror's address, or a folder with sceneGraphs.zip and questions1.2.zip.
    source: official
    vectors:
      name: glove.6B.50d
      # Likewise, for glove.6B.zip.
      source: official
    holdout: 0.02
    models: [dmgnn, question-only]
    seeds: 1
    settings:
      batch_questions: 512
      # null makes an epoch over three times as fast, and learns less in each: docs/results.md.
      questions_per_image: 4
