"""From documents to sentences, entities, pairs and facts."""
