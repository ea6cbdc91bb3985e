"""The words that every other layer speaks: model, noise, situation, stream, error."""
