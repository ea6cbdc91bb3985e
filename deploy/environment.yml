# From the top of a clone, on a file system that the nodes see:
#   conda env create --file deploy/environment.yml && conda activate pbcm
name: pbcm
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - pip
  - pip:
      - ..[cluster]  # relative to this file
      - bokeh        # only for Dask's dashboard
