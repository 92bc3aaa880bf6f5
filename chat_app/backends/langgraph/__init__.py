"""A stock LangGraph server."""
