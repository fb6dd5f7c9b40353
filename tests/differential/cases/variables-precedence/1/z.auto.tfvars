d = "z"
