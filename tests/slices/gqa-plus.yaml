# What each part of dmgnn-plus brings, in short trainings. Give this after tests/slices/gqa.yaml,
# with the target `train`: the study reads holdout accuracy from training.json, and leaves val alone.
threads: 1

datasets:
  gqa-slice:
    models: [short, no-encoders, no-boxes, no-matches, no-hops, no-pointing, adam, carets]

models:
  short: {like: dmgnn-plus, epochs: 3, generated_questions: [0, 2]}
  no-encoders: {like: short, steps: 0}
  no-boxes: {like: short, boxes: false}
  no-matches: {like: short, word_matches: false}
  no-hops: {like: short, hops: false}
  no-pointing: {like: short, pointing: false}
  adam: {like: short, optimizer: adam}
  # As many questions as three epochs with generated ones.
  carets: {like: short, use_extra_questions: true, generated_questions: 0, epochs: 1, repeats: 2}
