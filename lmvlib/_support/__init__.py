"""What every folder may use: checks of arguments, vector instructions, threads."""
