"""What a language model adds to the work of the rules. It proposes, and the evidence decides."""
