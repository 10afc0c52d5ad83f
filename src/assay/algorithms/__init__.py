"""Arrays in, arrays out: kernels, splits and metrics."""
