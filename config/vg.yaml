# Visual Genome's open-ended questions, with its ground-truth graphs. Downloads 1.1 GB.
run: [vg]

datasets:
  vg:
    format: vg
    description: Visual Genome's questions, ground-truth graphs
    # `official`, a mirror's address, or a folder with the files that docs/datasets.md lists.
    source: official
    vectors:
      name: glove.6B.50d
      # Likewise, for glove.6B.zip.
      source: official
    holdout: 0.1  # of all images; 0.2 are reported, which makes 7:1:2
    models: [dmgnn-plus, dmgnn, question-only, commonest]
    seeds: 1
    settings:
      batch_questions: 512
    model_settings:
      dmgnn-plus:  # larger than its defaults, which suit a hundredth of the questions
        question_hidden: 128
        object_hidden: 96
        layers: 4
        classifier_hidden: 256
        batch_questions: 512
        learning_rate: 0.003
        generated_questions: 3
