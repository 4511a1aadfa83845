# Visual7W's four-choice questions, with Visual Genome's ground-truth graphs. Downloads 1.1 GB.
run: [v7w]

datasets:
  v7w:
    format: v7w
    description: Visual7W's telling questions, four choices, ground-truth graphs
    # `official`, a mirror's address, or a folder with dataset_v7w_telling.zip. Visual Genome's
    # files come from there too, unless `graph_source` names another place.
    source: official
    vectors:
      name: glove.6B.50d
      # Likewise, for glove.6B.zip.
      source: official
    # The wrong choices can often be guessed: the last two show how far that goes.
    models: [dmgnn-plus, dmgnn, question-only, choices-only]
    # commonest cannot pick among choices.
    baselines: [dmgnn, dmgnn-plus, choices-only, question-only, no-messages, gat]
    seeds: 1
