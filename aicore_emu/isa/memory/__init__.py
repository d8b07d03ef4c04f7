"""Local memory: the pipe, its queues and buffers, and tensors."""
