"""Time: which column says when each row arose, and which outcomes have had time to show."""
