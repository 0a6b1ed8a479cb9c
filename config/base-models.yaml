# Two models with no chat template, which get clozes, at a size that one CPU core finishes. Give it a graph:
#   snakemake --configfile config/base-models.yaml --config graph=FILE
results: results/base-models

dataset:
  size: 120
  popularity: {cut: chains, top: 1500}
  questions: {paraphrases: 4}

twohop:
  models: [EleutherAI/pythia-160m, openai-community/gpt2-medium]
  promptings: [no_cot]
  cohort: {shared: false, size: 6}
  bridge: {scanned: 20}
  calibration: {testbeds: []}
  placebos: {passwords: 4}
  interventions: {draws: 1, doses: [], controls: [matched]}

commonsense:
  models: [EleutherAI/pythia-160m]
  datasets:
    strategyqa: {}
  rationale_tokens: 32
  traced: 4
  candidates: 16
  ordinary_tokens: 1
  key_heads: {count: 4, random_sets: 1}

features:
  positions: [concept]
  corpus: {sequence_tokens: 32, training_tokens: 2048, held_out_tokens: 256}
  training: {latents: 512, k: 8, batch_tokens: 256}

tuning:
  methods: [ssft]
  heads: 8
  training_items: 16
  evaluation_items: 16
  lens_items: 2
  training: {batch: 8, epochs: 1}
