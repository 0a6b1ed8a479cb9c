# For --sdm conda. The library itself comes from the workflow's own folder.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
