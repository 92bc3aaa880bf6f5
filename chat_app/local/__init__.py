"""The built-in backend: a LangGraph agent behind DeerFlow's HTTP dialect, run as a process of its own."""
