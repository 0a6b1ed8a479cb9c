# Where each family of decoder keeps its parts, by the `model_type` in its config.json.
# An entry says only how the family differs from Llama. docs/models.md explains the keys.

# Every method is tested on these.
tested:
  llama: {}
  mistral: {}
  qwen2: {}
  qwen3: {}
  smollm3: {}
  gemma2: &gemma
    after_attention: post_attention_layernorm
    before_mlp: pre_feedforward_layernorm
    after_mlp: post_feedforward_layernorm
  gemma3_text: *gemma
  gemma3: *gemma
  olmo2: &olmo
    after_attention: post_attention_layernorm
    before_mlp: null
    after_mlp: post_feedforward_layernorm
  olmo3: *olmo
  granite:
    residual_multiplier: residual_multiplier
  phi3:
    qkv: [self_attn.qkv_proj]
    activation: mlp.activation_fn
  gpt2:
    layers: h
    final_norm: ln_f
    rotary: null
    attention: attn
    qkv: [attn.c_attn]
    attention_out: attn.c_proj
    before_mlp: ln_2
    activation: mlp.act
    down: mlp.c_proj
  gpt_neox:
    final_norm: final_layer_norm
    attention: attention
    qkv: [attention.query_key_value]
    qkv_by_head: true
    attention_out: attention.dense
    activation: mlp.act
    down: mlp.dense_4h_to_h
    parallel: use_parallel_residual
  gptj:
    layers: h
    final_norm: ln_f
    attention: attn
    qkv: [attn.q_proj, attn.k_proj, attn.v_proj]
    attention_out: attn.out_proj
    before_mlp: ln_1
    activation: mlp.act
    down: mlp.fc_out
    parallel: true

# Whatever is not described gets the methods that need only the residual stream. They are tested on these.
others: [mixtral, qwen3_moe, gpt_oss, qwen3_next, mamba]

# These are compared with transformers' own pass each time they are loaded.
checked:
  arcee: {}
  bitnet: {}
  cwm: {}
  ernie4_5: {}
  exaone: {}
  gemma: {}
  helium: {}
  hunyuan_v1_dense: {}
  internlm3: {}
  iquestcoder: {}
  jais2: {}
  ministral: {}
  olmo: {}
  seed_oss: {}
