"""Speed and memory, each measured beside a peer or a baseline within one run."""
