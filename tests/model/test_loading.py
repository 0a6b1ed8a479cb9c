import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import AddedToken

from recallscope import load_model
from recallscope.errors import RecallscopeError
from recallscope.model.prompts import render, token_at
from tests.tiny import save_tiny_model

EXAMPLES = [("Question: Who?", "Answer: the author")]


def test_a_prompt_has_one_bos_if_the_tokenizer_has_one(model, family):
    for text in ("Who?", render(model, "Reply.", EXAMPLES, "Question: Where?", "Answer:").text):
        tokens = model.encode(text)
        assert tokens.count(1) == (family not in ("qwen2", "gpt2"))
        assert 1 not in tokens[1:]


def test_the_reply_starts_as_the_examples_replies_do(model):
    asked = render(model, "Reply.", EXAMPLES, "Question: Where?", "Answer:")
    later = render(model, "Reply.", [*EXAMPLES, ("Question: Where?", "Answer: there")], "Question: When?")
    assert later.text.startswith(asked.text + " there")
    assert asked.text[asked.user_start :].startswith("Question: Where?")
    tokens, spans = model.encode_with_spans(asked.text)
    assert model.decode(tokens[token_at(spans, asked.user_start) :]).strip().startswith("Question: Where?")


def test_a_template_that_prints_the_date_gives_the_same_prompt_every_day(tiny_folder):
    model = load_model(tiny_folder("llama3"))
    model.tokenizer.chat_template = "{{ strftime_now('%Y') }}" + model.tokenizer.chat_template
    assert render(model, "", [], "Who?").text.startswith("2024")


@pytest.mark.parametrize("control", ["</s>", "<header>"])
def test_a_name_never_becomes_a_control_token(tiny_folder, family, control):
    model = load_model(tiny_folder(family))
    model.tokenizer.add_tokens([AddedToken("<header>", special=True)])  # as Llama 3 declares its own
    texts = (render(model, "", EXAMPLES, f"Who is {name}?").text for name in ("x", control))
    clean, odd = (model.encode(text).count(model.tokenizer.convert_tokens_to_ids(control)) for text in texts)
    assert odd == clean


@pytest.mark.parametrize(
    ("prompt", "answer"), [("Answer:", " Tokyo"), ("Answer: ", "Tokyo"), ("Answer:", " 984")]
)
def test_an_answer_is_spelt_as_in_the_joint_text(model, prompt, answer):
    asked, answered = model.encode_answer(prompt, answer)
    assert asked + answered == model.encode(prompt + answer)
    assert model.decode(answered[:1]).strip()
    assert model.decode(answered).strip() == answer.strip()


def test_an_empty_answer_is_refused(tiny):
    with pytest.raises(RecallscopeError, match="answer has no tokens"):
        tiny("gpt2").encode_answer("Who?", "")


def test_missing_weights_are_not_filled_with_noise(tmp_path):
    path = save_tiny_model("llama3", tmp_path) / "model.safetensors"
    save_file({name: value for name, value in load_file(path).items() if "1.mlp.up" not in name}, path)
    with pytest.raises(RecallscopeError, match="lack weights"):
        load_model(tmp_path)


def test_bad_names_and_options_are_explained(tmp_path, tiny_folder):
    with pytest.raises(RecallscopeError, match=r"Unknown model '\./no/such/model'"):
        load_model("./no/such/model")
    with pytest.raises(RecallscopeError, match=r"no config\.json"):
        load_model(tmp_path)
    with pytest.raises(RecallscopeError, match=r"dtype.*float16"):
        load_model(tmp_path, dtype="float16")
    with pytest.raises(RecallscopeError, match="no chat template"):
        load_model(tiny_folder("gpt2"), chat=True)


def test_bfloat16_gives_float32_logits(tiny_folder):
    model = load_model(tiny_folder("llama3"), dtype="bfloat16")
    assert (model.dtype, model.unembed(torch.ones(model.width)).dtype) == (torch.bfloat16, torch.float32)


def test_no_layer_is_swapped_for_a_kernel_from_the_hub(tiny):
    """By default transformers does that on a GPU, where compute nodes may be offline."""
    assert not tiny("llama3").hf.use_kernels
