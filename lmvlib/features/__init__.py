"""An image -> the frames of its patches, and their descriptors."""
