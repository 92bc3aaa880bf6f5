"""HTTP and server-sent events, for any backend."""
