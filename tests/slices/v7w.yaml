# When, where and who questions of Visual7W. Its figures are not Visual7W accuracy.
run: [v7w-slice]

datasets:
  v7w-slice:
    format: v7w
    description: a small, biased slice of Visual7W, ground-truth graphs
    source: ../shared/data/vg
    vectors:
      name: glove.6B.50d
      source: ../shared/data/glove
    models: [dmgnn, question-only, choices-only]
    baselines: [dmgnn, choices-only, question-only, no-messages, gat]  # commonest cannot choose
    settings:
      epochs: 10
      learning_rate: 0.003
      decay_at: [0.7, 0.9]
      batch_questions: 32
      questions_per_image: null
