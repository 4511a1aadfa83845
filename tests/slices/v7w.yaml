# When, where and who questions of Visual7W. Its figures are not Visual7W accuracy.
run: [v7w-slice]

datasets:
  gqa-slice:  # trains the generator; the same data as in gqa.yaml, so the two share their results
    format: gqa
    description: a biased 1% slice of GQA, ground-truth graphs
    source: ../shared/data/gqa
    extra_questions:
      carets:
        archive: ../shared/data/gqa/carets_questions.zip
        train: train_carets_questions.json
        val: val_carets_questions.json
    vectors: &glove
      name: glove.6B.50d
      source: ../shared/data/glove
    pictures: &pictures
      [../shared/data/images/images_full.zip, ../shared/data/images/images_224.zip]
    generator: {detector: facebook/detr-resnet-50, side: 320, precision: bfloat16}

  v7w-slice:
    format: v7w
    description: a small, biased slice of Visual7W
    source: ../shared/data/vg
    vectors: *glove
    scene_graphs: generated
    generator_from: gqa-slice
    pictures: *pictures
    # question-only reads the question and the choices. Differences are from the first.
    models: [question-only, dmgnn-plus, dmgnn, choices-only]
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
