"""Every method on a grid of shapes and awkward kinds of data, to find the worst gaps."""
