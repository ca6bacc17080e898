# conda env create -f environment.yml && conda activate foavis
name: foavis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - make
  - pip
  - quarto
  - pip:
      - -r requirements-dev.txt
