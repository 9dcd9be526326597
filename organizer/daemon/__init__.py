"""The long-running process, its schedule and its systemd unit."""
