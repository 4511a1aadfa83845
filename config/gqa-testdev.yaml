# GQA's test-dev, whose graphs are withheld, from graphs generated of the pictures. Give this after
# config/gqa.yaml, whose ground truth trains the generator. Downloads 22 GB more; use a GPU.
run: [gqa-testdev]

datasets:
  gqa:
    pictures: [official]  # or a folder or zip archive of them

  gqa-testdev:
    format: gqa
    description: GQA's balanced questions
    source: official
    report: testdev
    scene_graphs: generated
    generator_from: gqa
    pictures: [official]
    holdout: 0.02
    models: [dmgnn-plus, dmgnn, question-only]
    settings:
      batch_questions: 512
    model_settings:
      dmgnn-plus:
        question_hidden: 128
        object_hidden: 96
        layers: 4
        classifier_hidden: 256
        batch_questions: 512
        learning_rate: 0.003
        generated_questions: 0  # they would teach the generator's mistakes as answers
