"""What the product does. Every HTTP dialect calls these functions."""
