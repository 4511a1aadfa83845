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
    models: [dmgnn-plus, dmgnn, question-only, choices-only]
    # commonest cannot pick among choices.
    baselines: [dmgnn, dmgnn-plus, choices-only, question-only, no-messages, gat]
    settings:
      epochs: 10
      learning_rate: 0.003
      decay_at: [0.7, 0.9]
      batch_questions: 32
      questions_per_image: null
    model_settings:
      dmgnn-plus: {batch_questions: 32}
