# How reasoning models mark their thinking. A model has the first style of which a sign is in its chat template.
#   opening   begins the thinking, and is written for a model whose template has not written it
#   end       is what the model writes when it has finished
#   closing   leads from the thinking to the reply
#   switches  are passed to the template, which ignores those that it does not know
- signs: [<think>, </think>]  # Qwen3, SmolLM3, DeepSeek-R1 and its distils, QwQ
  opening: "<think>\n"
  end: </think>
  closing: "\n</think>\n\n"
  switches: {enable_thinking: true, thinking: true}
- signs: [<|channel|>analysis]  # gpt-oss
  opening: <|channel|>analysis<|message|>
  end: <|end|>
  closing: <|end|><|start|>assistant<|channel|>final<|message|>
