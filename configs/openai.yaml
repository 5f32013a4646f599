# OpenAI's API. Frames and recalled notes leave this machine; the memory is built locally.
extends: gpu
models:
  main:
    name: gpt-4o
    url: https://api.openai.com/v1
    server: openai
    key_variable: OPENAI_API_KEY
