runs = (runs or 0) + 1
