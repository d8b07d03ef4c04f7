"""Activations, softmax, quantising and masking."""
