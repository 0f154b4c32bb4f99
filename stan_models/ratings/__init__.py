"""The rating model: Stan samples the class's variances, and NumPy draws the people given those."""
