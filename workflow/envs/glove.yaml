# glove-python-binary has no wheel for a later Python.
channels:
  - conda-forge
dependencies:
  - python=3.8
  - pip
  - pip:
      - glove-python-binary==0.2.0
      - numpy==1.24.4
      - scipy==1.10.1
