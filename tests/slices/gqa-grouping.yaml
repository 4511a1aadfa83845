# Does grouping batches by image cost accuracy? Give this after tests/slices/gqa.yaml.
# With CARETS, an image has about 10 questions. Shuffling them encodes a graph for each one, so
# the models take one message step instead of five, and few epochs.
threads: 1

datasets:
  gqa-slice:
    models: [grouped, capped, shuffled]
    seeds: 3
    settings:
      use_extra_questions: true
      steps: 1
      epochs: 3
      batch_questions: 256
      batch_messages: 10000000  # out of reach, so that all kinds of batch are equally large

models:
  grouped:
    questions_per_image: null
  capped:
    questions_per_image: 4
  shuffled:
    questions_per_image: 1
