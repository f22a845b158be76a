"""Files and arrays -> images, masks and folders; models to and from files."""
