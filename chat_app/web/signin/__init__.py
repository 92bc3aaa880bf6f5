"""The sign-in pages. Plain forms, so that passwords never pass through the socket or through state."""
