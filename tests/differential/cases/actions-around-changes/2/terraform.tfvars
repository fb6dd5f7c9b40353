text = "two"
