"""The page, as Reflex components. js/ holds what only a browser can do."""
