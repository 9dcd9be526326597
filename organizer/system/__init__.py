"""What every stage needs from the operating system: errors, files, locks, processes and the terminal."""
