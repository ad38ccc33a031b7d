"""Learning: sessions yield episodes, proposers make proposals, and one verifier decides.

Start at `learner.py`. Each rule that proposes lessons is one file in `rules/`.
"""
