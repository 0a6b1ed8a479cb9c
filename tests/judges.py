"""An assistant behind a real server, whose replies a test decides."""

import json
from contextlib import contextmanager

from recallscope.config.assistant import AssistantSettings
from recallscope.services.assistant import Assistant
from recallscope.services.chat_server import ChatServer
from tests.scripted_server import Answer, serving


def case_of(request):
    """The prompt that follows any examples, and the attempt from 0."""
    asked = [turn["content"] for turn in json.loads(request.body)["messages"] if turn["role"] == "user"]
    attempt = sum(text.startswith("That cannot be used") for text in asked)
    return asked[-1 - attempt], attempt


@contextmanager
def judge(reply):
    """`reply(prompt, attempt from 0)` gives the JSON value."""

    def respond(request):
        content = json.dumps(reply(*case_of(request)))
        return Answer({"choices": [{"finish_reason": "stop", "message": {"content": content}}]})

    with serving(respond) as server:
        settings = AssistantSettings(kind="openai", model="judge", url=server.url)
        yield Assistant(settings, ChatServer(settings))
