"""What both tasks are scored by: the protocol of compositional zero-shot learning."""
