name = "x"
