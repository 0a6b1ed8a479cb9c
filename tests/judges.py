"""An assistant behind a real server, whose replies a test decides."""

import json
from contextlib import contextmanager

from recallscope.config.assistant import AssistantSettings
from recallscope.services.assistant import Assistant
from recallscope.services.chat_server import ChatServer
from tests.scripted_server import Answer, serving


@contextmanager
def judge(reply):
    """`reply(first prompt, attempt from 0)` gives the JSON value."""

    def respond(request):
        messages = json.loads(request.body)["messages"]
        content = json.dumps(reply(messages[0]["content"], len(messages) // 2))
        return Answer({"choices": [{"finish_reason": "stop", "message": {"content": content}}]})

    with serving(respond) as server:
        settings = AssistantSettings(kind="openai", model="judge", url=server.url)
        yield Assistant(settings, ChatServer(settings))
