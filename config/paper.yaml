# Both papers in full. What the papers leave open keeps our default.
#
#   recallscope doctor --profile slurm --configfile config/paper.yaml
#   snakemake --profile slurm --configfile config/paper.yaml
#
# It needs HF_TOKEN, OPENAI_API_KEY, and dataset.requests.contact in config/config.yaml.
# Two parts cost hundreds of GPU hours and are off: see SWITCH below.
results: results/paper
graph: https://query.wikidata.org/sparql

runtime:
  dtype: bfloat16

assistant:
  kind: openai
  model: gpt-5.4-mini  # the papers used gpt-3.5-turbo and GPT-4, which are no longer served

dataset:
  size: 4550
  relations: [
    P19, P27, P30, P35, P36, P37, P40, P50, P69, P106, P108, P112, P136, P159, P170,
    P175, P178, P286, P364, P407, P413, P449, P488, P495, P641, P740, P800, P937, P1037, P1308,
  ]
  popularity: {measure: views, cut: entities, top: 500}
  questions: {writer: assistant_per_fact}

twohop:
  models:
    - mistralai/Mistral-7B-Instruct-v0.2
    - meta-llama/Llama-2-7b-chat-hf
    - meta-llama/Meta-Llama-3-8B-Instruct
  shards: 4
  prompts: {answer_tokens: 24, reasoning_tokens: 256}
  filter: {shards: 2}
  cohort: {shared: true, size: null}
  # Ours, not the paper's: the causal test of the bridge, on every chain that a model knows.
  bridge: {bands: 16, scanned: 500, rewritten: [zero_shot, few_shot]}
  # Unlike the paper, layers whose sum has not converged are left out; keep_unconverged: true keeps them.
  locate: {method: exact, steps: 20, answer_prefix: greedy, shards: 16}
  placebos: {nulls: 4, passwords: 40}
  interventions: {doses: [1.5, 3, 4, 8], control_promptings: [no_cot, zero_shot, few_shot], unrelated_facts: 5}

commonsense:
  models:
    - google/gemma-2-9b
    - meta-llama/Llama-2-7b-hf
    - meta-llama/Llama-2-13b-hf
    - Qwen/Qwen2.5-72B
  datasets:
    strategyqa: {}
    commonsenseqa: {}
    winogrande: {}
    socialiqa: {}
  rationale_tokens: 128
  traced: 100
  candidates: 400

features:
  models: [google/gemma-2-9b, meta-llama/Llama-2-7b-hf]
  published:
    google/gemma-2-9b:
      source: gemma-scope-9b-pt-mlp-canonical
      path: layer_{layer}/width_16k/canonical
  train: false  # SWITCH: true trains Llama-2-7B's autoencoders. Give corpus.file too (the paper: the Pile)
  layers:
    meta-llama/Llama-2-7b-hf: [16, 20]
  processes: 8
  loss_tokens: 16_384
  corpus: {sequence_tokens: 64, training_tokens: 2_000_000_000, held_out_tokens: 262_144}
  training:
    latents: 512_000
    k: 32
    learning_rate: 1.24e-4
    batch_tokens: 131_072
    buffer_tokens: 524_288
    passes: 1

tuning:
  models:
    - meta-llama/Llama-2-7b-hf
    - meta-llama/Llama-2-13b-hf
    # - Qwen/Qwen2.5-72B  # SWITCH
  train_on: [strategyqa, commonsenseqa, winogrande, socialiqa]
  methods: [ssft, sft, lora, random, bottom]  # the paper has the first two, with one seed
  seeds: 3
  heads: 32
  mlps: 2
  lens_items: 100
  training: {learning_rate: 1.0e-4, sft_learning_rate: 1.0e-5, batch: 32, epochs: 2}
  per_model:
    meta-llama/Llama-2-13b-hf: {heads: 64}
    Qwen/Qwen2.5-72B:
      heads: 64  # the paper gives no k or l for this model
      train_on: [strategyqa]
      methods: [ssft, sft]
      seeds: 1
      hardware: {processes: 4, micro_batch: 2, recompute: true}
      sft_hardware: {nodes: 4, processes: 8, micro_batch: 1, recompute: true}
