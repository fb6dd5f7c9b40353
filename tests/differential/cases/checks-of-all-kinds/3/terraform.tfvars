names = ["a", "bad"]
