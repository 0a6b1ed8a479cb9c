# What a rule declares to use the assistant LLM. Its script then calls `open_assistant(job)`.
#
# - `input: assistant=ASSISTANT_PIN`
# - `params: settings=use(assistant=ASSISTANT, ...)`
# - `localrule: ASSISTANT_ON_SUBMIT_HOST`
# - `threads: ASSISTANT_THREADS`
# - `resources: **assistant_resources(tokens)`

from types import SimpleNamespace

from recallscope.tables.models import MODEL_PIN

ASSISTANT = S.assistant.affecting_replies()
ASSISTANT_LABELS = [model_label(name) for name in S.assistant.model_names()]
ASSISTANT_PIN = expand(out(MODEL_PIN), model=ASSISTANT_LABELS)
ASSISTANT_ON_SUBMIT_HOST = not ASSISTANT_LABELS
ASSISTANT_THREADS = MODEL_THREADS if ASSISTANT_LABELS else 1


def assistant_resources(tokens):
    """The cluster request of a job that passes about `tokens` tokens through a local assistant."""
    if not ASSISTANT_LABELS:
        return {}
    assistant = SimpleNamespace(model=ASSISTANT_LABELS[0])

    def for_assistant(resource):
        return lambda wildcards, attempt: resource(assistant, attempt)

    return {name: for_assistant(resource) for name, resource in model_resources(tokens).items()}
