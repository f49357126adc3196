"""One way to ask a model. A checked answer comes back, or a typed failure."""
