"""The demo: a real server, run on pictures that it draws."""
