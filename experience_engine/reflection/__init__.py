"""A language model reads episodes and proposes lessons. The verifier decides what becomes of them.

`batches` chooses what to send, `requests` and `excerpts` put it into words, `answers` reads the reply,
`proposing` and `applying` take it to the verifier, and `reflector` keeps track of it all.
"""
