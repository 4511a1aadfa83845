# All of GQA's balanced questions, with its ground-truth graphs. Downloads 3.2 GB.
run: [gqa]

datasets:
  gqa:
    format: gqa
    description: GQA's balanced questions, ground-truth graphs
    # `official`, a mirror's address, or a folder with sceneGraphs.zip and questions1.2.zip.
    source: official
    choices: true  # eval.zip (822 MB), for validity and plausibility
    all_questions: true  # 1.9 million unbalanced val questions, answered for consistency
    vectors:
      name: glove.6B.50d
      # Likewise, for glove.6B.zip.
      source: official
    holdout: 0.02
    models: [dmgnn-plus, dmgnn, question-only]
    seeds: 1
    settings:
      batch_questions: 512
      # null makes an epoch over three times as fast, and learns less in each: docs/results.md.
      questions_per_image: 4
    model_settings:
      dmgnn-plus:  # larger than its defaults, which suit a hundredth of the questions
        question_hidden: 128
        object_hidden: 96
        layers: 4
        classifier_hidden: 256
        batch_questions: 512
        learning_rate: 0.003
        generated_questions: 3
