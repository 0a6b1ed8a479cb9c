# What both papers did, and our bridge study. What the papers leave open keeps our default.
#
#   recallscope doctor --profile slurm --configfile config/paper.yaml
#   snakemake --profile slurm --configfile config/paper.yaml
#
# It needs HF_TOKEN, OPENAI_API_KEY, and dataset.requests.contact in config/config.yaml.
# Cost: about 240 GPU hours, by the doctor's estimate. No job was timed on a GPU.
# Two parts of the second paper are off: see SWITCH below. paper_extras.yaml adds our seeds, baselines and controls.
results: results/paper
graph: https://query.wikidata.org/sparql
# For the authors' own 4,550 chains and questions, get TFRKN.json from github.com/wangyifei0047/TFRKN:
# chains: TFRKN.json

runtime:
  dtype: bfloat16

assistant:
  kind: openai
  model: gpt-5.4-mini  # the papers used gpt-3.5-turbo and GPT-4, which are no longer served
  access: {max_requests: 50_000}  # in one job; the default may be too few at this size

dataset:
  size: 4550
  least_share: 0.5
  relations: [
    P19, P27, P30, P35, P36, P37, P40, P50, P69, P106, P108, P112, P136, P159, P170,
    P175, P178, P286, P364, P407, P413, P449, P488, P495, P641, P740, P800, P937, P1037, P1308,
  ]
  # The paper says that all three entities are among the top 500 (cut: entities), but that leaves few chains.
  popularity: {measure: views, cut: subjects, top: 500, last_month: "2026-11"}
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
      path: layer_{layer}/width_131k/canonical  # the paper names latent 127,330
  peaks: 2  # the paper reads two layers at each position
  train: false  # SWITCH: true trains Llama-2-7B's autoencoders. Give corpus.file too (the paper: the Pile)
  layers:
    meta-llama/Llama-2-7b-hf: [16, 20]
  processes: 4  # GPUs of one node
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
    - google/gemma-2-9b
    # - Qwen/Qwen2.5-72B  # SWITCH
  train_on: [strategyqa, commonsenseqa, winogrande, socialiqa]
  methods: [ssft, sft]
  heads: 32
  mlps: 2
  lens_items: 100
  training: {learning_rate: 1.0e-4, sft_learning_rate: 1.0e-5, batch: 32, epochs: 2}
  per_model:
    meta-llama/Llama-2-13b-hf: {heads: 64}
    # The paper compares features before and after tuning on Llama-2-7B, whose autoencoders are off above.
    google/gemma-2-9b: {train_on: [strategyqa], methods: [ssft]}
    Qwen/Qwen2.5-72B:
      heads: 64  # the paper gives no k or l for this model
      train_on: [strategyqa]
      methods: [ssft, sft]
      seeds: 1
      hardware: {micro_batch: 2, recompute: true}
      sft_hardware: {micro_batch: 1, recompute: true}
