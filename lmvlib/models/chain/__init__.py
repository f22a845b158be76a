"""What the Gibbs samplers share: the topic layer, and the running of a chain."""
