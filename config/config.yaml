# The demo, and the models that every config can name. A file given with --configfile is merged
# over this one. docs/configuration.md lists every key.
run: [demo]

datasets:
  demo:
    format: demo
    description: random rooms with generated questions
    vectors:
      name: fitted
      fit: {width: 32}
    settings:
      hidden: 32
      steps: 2
      epochs: 8
      learning_rate: 0.005
      decay_at: [0.7, 0.9]
      batch_questions: 192
      questions_per_image: null

models:
  dmgnn:
    architecture: dmgnn
  question-only:
    architecture: question-only
