kind = "B"
