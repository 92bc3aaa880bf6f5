"""The agent: its graph, its tools and its models."""
