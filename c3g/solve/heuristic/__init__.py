"""Local search for any model, even one that can only be asked. It finds good answers, and proves nothing."""
