# About 1% of GQA, from biased public subsets. Its figures are not GQA accuracy.
run: [gqa-slice]

datasets:
  gqa-slice:
    format: gqa
    description: a biased 1% slice of GQA, ground-truth graphs
    source: ../shared/data/gqa
    extra_questions:
      carets:
        archive: ../shared/data/gqa/carets_questions.zip
        train: train_carets_questions.json
        val: val_carets_questions.json
    vectors:
      name: glove.6B.50d
      source: ../shared/data/glove
    pictures: [../shared/data/images/images_full.zip, ../shared/data/images/images_224.zip]
    generator: {detector: facebook/detr-resnet-50, side: 320, precision: bfloat16}
    models: [dmgnn-plus, dmgnn, question-only]
    seeds:  # one for the other models
      {dmgnn-plus: 3, dmgnn: 3, question-only: 3, no-messages: 3, base-obj: 3, base-obj+mp: 3, dual: 3, gat: 2}
    model_settings:
      gat: {epochs: 8}  # as long as dmgnn-plus takes for its five
    settings:
      use_extra_questions: false
      epochs: 10
      learning_rate: 0.003
      decay_at: [0.7, 0.9]
      batch_questions: 64
      questions_per_image: null  # without CARETS, an image has only 2.5
