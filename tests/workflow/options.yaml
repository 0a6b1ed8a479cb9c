# What small.yaml leaves out, on models that cost nothing to run. test_options.py adds the assistant.
cluster: {cpus: 1}
chains: chains.csv
grading: {corrections: corrections.csv}
dataset:
  questions: {paraphrases: 4, writer: assistant_per_fact}

twohop:
  models: [planted]
  promptings: [zero_shot, few_shot]
  prompts: {shots: 1, answer_tokens: 3, reasoning_tokens: 4}
  calibration: {testbeds: []}
  locate: {method: adaptive}
  conflicts: {promptings: [few_shot]}
  interventions: {draws: 1, control_promptings: [few_shot]}

commonsense:
  models: [parrot]
  rationale_tokens: 12
  traced: 2
  candidates: 6
  ordinary_tokens: 1
  backtrace: {heads: 2}
  key_heads: {count: 2, random_sets: 1}

features: {enabled: false}

tuning:
  methods: [sft]  # it needs no traces of the training items
  rationales: {demo: assistant}
  training_items: 2
  evaluation_items: 6
  lens_items: 2
  training: {batch: 2, epochs: 1}
