"""Files as the panel shows them."""
