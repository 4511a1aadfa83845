# The paper's Motif-VG: Visual Genome's questions, with the graphs that Neural Motifs predicts.
# Run that tool on the pictures first: docs/pictures.md.
run: [motif-vg]

datasets:
  motif-vg:
    format: vg
    description: Visual Genome's questions
    # `official`, a mirror's address, or a folder with question_answers.json.zip and
    # image_data.json.zip.
    source: official
    scene_graphs: motifs
    motifs:
      # Each holds custom_prediction.json and custom_data_info.json.
      folders: [resources/motifs]
      objects: 30
      relations: 30
    vectors:
      name: glove.6B.50d
      source: official
    holdout: 0.1  # of all images; 0.2 are reported, which makes 7:1:2
    models: [dmgnn-plus, dmgnn, question-only, commonest]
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
        generated_questions: 0  # they would teach Motifs' mistakes as answers
