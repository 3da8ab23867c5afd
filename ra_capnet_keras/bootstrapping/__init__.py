"""Facts from a few label words, with no knowledge base."""
