"""Azure Custom Vision's training and prediction routes."""
