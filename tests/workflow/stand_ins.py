"""Two models and an assistant whose every reply is known beforehand."""

import json
import re

import torch
import transformers
from tokenizers import normalizers

from tests.judges import case_of
from tests.scripted_server import Answer
from tests.tiny import tiny_config, tiny_tokenizer
from tests.twohop.planted import save_planted_model

NEXT = {":": " It", " It": " has", " has": " wings", " wings": ".", ".": "\n"}
NEXT |= {" is": " yes", " yes": ".", " lacks": " no"}


def save_thinker(folder):
    """The planted model. It reads the start of a chain of thought as a colon, and so thinks its answer."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(save_planted_model(folder))
    tokenizer.backend_tokenizer.normalizer = normalizers.Replace("\n1.", " : ")
    tokenizer.save_pretrained(folder)


@torch.no_grad()
def save_parrot(folder):
    """The last word decides its next, so it always says "It has wings. So the answer is yes."."""
    tokenizer = tiny_tokenizer("gpt2")
    tokenizer.add_tokens([word for word in {**NEXT, **dict.fromkeys(NEXT.values())} if word[0] == " "])
    config = tiny_config("gpt2", len(tokenizer))
    config.tie_word_embeddings = False
    torch.manual_seed(0)
    hf = transformers.GPT2LMHeadModel(config)
    for place, pair in enumerate(NEXT.items()):
        [word], [following] = map(tokenizer.encode, pair)
        hf.transformer.wte.weight[word, place] = hf.lm_head.weight[following, place] = 2
    hf.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def assist(request):
    form = json.loads(request.body)["response_format"]["json_schema"]["schema"]["title"]
    content = json.dumps(_reply(form, case_of(request)[0]))
    return Answer({"choices": [{"finish_reason": "stop", "message": {"content": content}}]})


def _reply(form, prompt):
    def field(name):
        return json.loads(re.search(rf"^{name}: (.*)", prompt, re.MULTILINE)[1])

    match form:
        case "Paraphrases":
            fact = " ".join(re.search(r'Now write 4 questions for the "(\w+)" of (\w+)', prompt).groups())
            return {"questions": [f"{word} {fact}?" for word in ("Say", "Name", "Give", "Tell")]}
        case "TwoHopQuestion":
            return {"question": f"Say tongueof landof {re.search(r'town[0-9]', prompt)[0]}?"}
        case "Phrases":
            concept = max(re.findall(r"\w+", field("Question")), key=len)
            return {"concept": concept, "attribute": "wings", "general": ["feathers"]}
        case "Swaps":
            return {"edits": [{"original": field("Reply so far").split()[-1], "replacement": "lacks"}]}
        case "Diagnosis":
            words = {"explanation": "It has none.", "wrong_attribute": "wings", "right_attributes": ["fins"]}
            return {"error_type": "reference", **words}
        case "Related":
            return {"related": json.loads(re.search(r"words: (\[.*\])", prompt)[1])[:1]}
        case "Reasoning":
            return {"rationale": "It has fins."}
