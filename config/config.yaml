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
    models: [dmgnn-plus, dmgnn, question-only]
    model_settings:
      dmgnn-plus: {epochs: 3, generated_questions: 0}  # the demo's questions are generated already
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
baselines: [dmgnn, dmgnn-plus, commonest, question-only, no-messages, gat]

models:
  dmgnn:
    architecture: dmgnn

  dmgnn-plus:
    architecture: dmgnn-plus
    hidden: 32
    steps: 1
    question_hidden: 64
    object_hidden: 48
    heads: 4
    classifier_hidden: 128
    dropout: 0.1
    epochs: 5
    optimizer: muon
    learning_rate: 0.005
    schedule: linear
    weight_decay: 0.05
    gradient_clip: 1
    batch_questions: 128
    batch_messages: 1000000
    questions_per_image: 4
    generated_questions: 6
    calibrate: true

  # The paper's ablations.
  base-obj: {like: dmgnn, graphs: object, messages: linear}
  base-obj+mp: {like: dmgnn, graphs: object}
  base-rel: {like: dmgnn, graphs: relation, messages: linear}
  base-rel+mp: {like: dmgnn, graphs: relation}
  dual: {like: dmgnn, messages: linear}
  no-attributes: {like: dmgnn, explicit_attributes: false}
  no-relations: {like: dmgnn, explicit_relations: false}
  no-question: {like: dmgnn, question_in_classifier: false}
  relu-gates: {like: dmgnn, gates: relu}

  # Baselines.
  commonest: {architecture: commonest}
  question-only: {architecture: question-only}
  choices-only: {architecture: choices-only}
  no-messages: {like: dmgnn, steps: 0}
  gat: {like: dmgnn-plus, architecture: gat}  # the same sizes, optimiser and questions
