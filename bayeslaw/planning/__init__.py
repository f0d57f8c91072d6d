"""Planning a run: what each design would cost, how well it would measure α, and its run sheet."""
