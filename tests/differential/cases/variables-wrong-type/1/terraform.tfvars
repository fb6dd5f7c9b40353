a = [{ nam = "x" }]
