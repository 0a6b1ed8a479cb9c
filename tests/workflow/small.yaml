# Every branch of both studies, at the smallest size that still fills the tables.
cluster: {cpus: 1}  # one thread a job, so that any two runs round alike

dataset:
  size: 4
  relations: [P17, P36]
  questions: {paraphrases: 4}

twohop:
  models: [HuggingFaceTB/SmolLM2-135M-Instruct]
  promptings: [no_cot]
  prompts: {shots: 2, answer_tokens: 6}
  cohort: {size: 2}
  bridge: {bands: 2, reserve: 2}
  calibration: {testbeds: [mixture]}
  locate: {method: exact, steps: 2, shards: 2}
  sensitivity: {thresholds: [0.3], sharings: []}
  interventions: {draws: 1, doses: [], controls: [matched]}

commonsense:
  rationale_tokens: 24
  traced: 2
  candidates: 4
  ordinary_tokens: 1
  backtrace: {heads: 2}
  key_heads: {count: 2, random_sets: 1}

features:
  positions: [concept]
  contexts: 1
  loss_tokens: 32
  corpus: {sequence_tokens: 16, training_tokens: 128, held_out_tokens: 32}
  training: {latents: 64, k: 4, batch_tokens: 64, passes: 1}

tuning:
  methods: [ssft]
  heads: 2
  training_items: 2
  evaluation_items: 2
  lens_items: 1
  training: {batch: 2, epochs: 1}
