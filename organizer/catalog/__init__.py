"""The SQLite catalog, which is the one source of truth, and the Faiss index derived from it."""
