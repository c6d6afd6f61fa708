"""What a model learns of time: a trend, and a recurring key's own past. Times here are years, such as 2024.5."""
