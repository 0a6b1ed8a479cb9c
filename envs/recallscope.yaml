# For --sdm conda: pyproject.toml's dependencies and its extra 'sae', at the versions of requirements*.txt.
# Jobs find the library itself where Snakemake found it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - accelerate==1.16.0
      - chardet==7.8.0
      - eai-sparsify==1.3.3
      - httpx2==2.18.2
      - huggingface_hub==2.8.0
      - Jinja2==3.1.6
      - MarkupSafe==3.0.4
      - matplotlib==3.11.2
      - nnsight==0.8.1
      - numpy==2.4.6
      - openai==3.76.1
      - openpyxl==3.1.5
      - pandas==3.1.2
      - peft==0.22.0
      - pillow==13.0.0
      - PuLP==3.3.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyoxigraph==0.5.13
      - PyYAML==6.0.5
      - sae-lens==6.57.2
      - safetensors==0.8.0
      - scipy==1.17.1
      - seaborn==0.13.2
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - SPARQLWrapper==2.0.0
      - tenacity==9.2.1
      - torch==2.13.0
      - transformers==5.27.1
      - xopen==2.1.0
