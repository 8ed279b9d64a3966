"""Logging, signal handling and child process management for long-running processes."""
