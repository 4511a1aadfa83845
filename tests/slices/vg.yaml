# 2,649 Visual Genome questions from biased public subsets. Its figures are not VG accuracy.
run: [vg-slice]

datasets:
  vg-slice:
    format: vg
    description: a small, biased slice of Visual Genome, ground-truth graphs
    source: ../shared/data/vg
    vectors:
      name: glove.6B.50d
      source: ../shared/data/glove
    models: [dmgnn-plus, dmgnn, question-only, commonest]
    settings:
      epochs: 10
      learning_rate: 0.003
      decay_at: [0.7, 0.9]
      batch_questions: 32
      questions_per_image: null
    model_settings:
      dmgnn-plus: {batch_questions: 32}
