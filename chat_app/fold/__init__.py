"""Events and stored messages folded into turns. No I/O, clock or framework."""
