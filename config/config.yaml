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

# The rows of the targets of these names. The first is the one that the others are compared with.
ablation:
  - dmgnn
  - base-obj
  - base-obj+mp
  - base-rel
  - base-rel+mp
  - dual
  - no-attributes
  - no-relations
  - no-question
  - relu-gates
baselines: [dmgnn, commonest, question-only, no-messages, gat]

models:
  dmgnn:
    architecture: dmgnn

  # The paper's ablations. Each differs from dmgnn only by what it sets.
  base-obj: {graphs: object, messages: linear}
  base-obj+mp: {graphs: object}
  base-rel: {graphs: relation, messages: linear}
  base-rel+mp: {graphs: relation}
  dual: {messages: linear}
  no-attributes: {explicit_attributes: false}
  no-relations: {explicit_relations: false}
  no-question: {question_in_classifier: false}
  relu-gates: {gates: relu}

  # Baselines.
  commonest: {architecture: commonest}
  question-only: {architecture: question-only}
  choices-only: {architecture: choices-only}
  no-messages: {steps: 0}
  gat: {architecture: gat}
