def keep_positive_golden(x):
    return x[x > 0]
