"""Claims about [DJK], the paper on minimizers of shallow residual ReLU networks."""
