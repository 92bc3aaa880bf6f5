"""LangChain's messages and LangGraph's REST API, which DeerFlow's gateway speaks too."""
