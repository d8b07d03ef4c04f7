"""Activations, softmax and quantising."""
