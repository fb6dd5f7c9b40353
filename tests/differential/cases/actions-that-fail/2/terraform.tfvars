before = "true"
