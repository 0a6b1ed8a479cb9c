"""Tiny random models of every family, with each family's tokenizer and chat-template quirks."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

_TEXT = """Question: What is the capital of Japan? Answer: Tokyo. The river runs through the old town.
Thoughts: 1. The author of the book was born in France. 2. Which language is spoken in that country? yes no
Think step by step, then reply with the answer alone. Who, where and when? user assistant system model"""
_EVERY_TURN = "{% for m in messages %}{% if m.role == 'system' %}SYSTEM{% else %}TURN{% endif %}{% endfor %}"
_NO_SYSTEM = "{{ raise_exception('no system role') }}"
_INST = (
    "{% if m.role == 'user' %}[INST] {{ m.content | trim }} [/INST]{% else %} {{ m.content }}</s>{% endif %}"
)
_HEADED = "<turn>{{ m.role }}\n{{ m.content | trim }}</s>\n"
_OPEN = "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"


def _template(turn, system):
    return _EVERY_TURN.replace("TURN", turn).replace("SYSTEM", system)


_TEMPLATES = {
    "llama2": "{{ bos_token }}" + _template(_INST, "<<SYS>>{{ m.content }}<</SYS>>"),
    "mistral": "{{ bos_token }}" + _template(_INST, _NO_SYSTEM),
    "llama3": "{{ bos_token }}" + _template(_HEADED, _HEADED) + _OPEN,
    "gemma2": "{{ bos_token }}" + _template(_HEADED, _NO_SYSTEM) + _OPEN,
    "qwen2": "<turn>system\nYou are helpful.</s>\n" + _template(_HEADED, _HEADED) + _OPEN,
}


def tiny_tokenizer(family):
    special = ["<unk>", "<s>", "</s>", "<turn>"]
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    if family in ("llama2", "mistral"):  # SentencePiece: a space is put before any text encoded alone
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        tokenizer.decoder = decoders.Metaspace(prepend_scheme="first")
        alphabet = [chr(code) for code in range(33, 127)] + ["\n", "\u200b"]
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(_TEXT.splitlines(), trainer)
    if family not in ("qwen2", "gpt2"):
        tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=None if family == "qwen2" else "<s>",
        eos_token="</s>",
        unk_token="<unk>",
        extra_special_tokens=["<turn>"],
        chat_template=_TEMPLATES.get(family),
    )


_WINDOWS = {"sliding_window": 5, "layer_types": ["sliding_attention", "full_attention", "sliding_attention"]}
_GEMMA3 = {"head_dim": 12, "query_pre_attn_scalar": 10, **_WINDOWS}
_EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
_SHAPES = {
    "llama2": ("llama", {"num_key_value_heads": 4, "mlp_bias": True, "attention_bias": True}),
    "llama3": ("llama", {"head_dim": 12}),
    "mistral": ("mistral", {"sliding_window": 4}),
    "gemma2": (
        "gemma2",
        {"head_dim": 12, "sliding_window": 5, "query_pre_attn_scalar": 10}
        | {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 6.0},
    ),
    "gemma3_text": ("gemma3_text", _GEMMA3),
    "qwen3": ("qwen3", {"head_dim": 12, "attention_bias": True}),
    "smollm3": ("smollm3", {"no_rope_layers": [1, 0, 1], "mlp_bias": True}),
    "olmo3": ("olmo3", _WINDOWS | {"attention_bias": True}),
    "phi3": ("phi3", {"sliding_window": 6}),
    "granite": (
        "granite",
        {"residual_multiplier": 0.4, "embedding_multiplier": 3.0, "attention_multiplier": 0.2}
        | {"logits_scaling": 2.0, "mlp_bias": True, "attention_bias": True},
    ),
    "mixtral": ("mixtral", {"num_local_experts": 4}),
    "qwen3_moe": ("qwen3_moe", _EXPERTS),
    "gpt_oss": ("gpt_oss", {"num_local_experts": 4, "num_experts_per_tok": 2, "head_dim": 8, **_WINDOWS}),
    "qwen3_next": (
        "qwen3_next",
        {"layer_types": ["linear_attention", "full_attention", "linear_attention"], "head_dim": 8}
        | {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "shared_expert_intermediate_size": 16}
        | {"linear_num_key_heads": 2, "linear_num_value_heads": 4, **_EXPERTS},
    ),
}


def tiny_config(family, vocabulary, **changes):
    common = {"vocab_size": vocabulary, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": None}
    if family in ("gpt2", "gptj"):
        common |= {"n_embd": 32, "n_layer": 3, "n_head": 4, "n_inner": 48, "n_positions": 4096}
        return transformers.AutoConfig.for_model(
            family, **common, **{"rotary_dim": 4} if family == "gptj" else {}
        )
    if family == "gemma3":
        vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        text = tiny_config("gemma3_text", vocabulary, **changes)
        return transformers.Gemma3Config(
            text_config=text, vision_config=vision | {"image_size": 32}, mm_tokens_per_image=4, eos_token_id=2
        )
    common |= {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4}
    common |= {"max_position_embeddings": 4096} | ({} if family == "gpt_neox" else {"num_key_value_heads": 2})
    kind, own = _SHAPES.get(family, (family, {}))
    return transformers.AutoConfig.for_model(kind, **(common | own | changes))


def save_tiny_model(family, folder, seed=0, **changes):
    """Biases and norm weights are random too: at their usual 0 and 1 they hide mistakes."""
    tokenizer = tiny_tokenizer(family)
    torch.manual_seed(seed)
    hf = transformers.AutoModelForCausalLM.from_config(tiny_config(family, len(tokenizer), **changes))
    with torch.no_grad():
        for name, parameter in hf.named_parameters():
            if parameter.ndim > 1:
                parameter.normal_(0, 0.2)
            else:
                parameter.add_(torch.randn_like(parameter) * (0.1 if name.endswith("bias") else 0.2))
    hf.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def plain_model(folder):
    """The same weights with none of our code in them, as a reference."""
    hf = transformers.AutoModelForCausalLM.from_pretrained(
        folder, attn_implementation="eager", dtype="float32"
    )
    return hf.eval().requires_grad_(False)
