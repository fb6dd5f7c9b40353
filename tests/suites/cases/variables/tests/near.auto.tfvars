a = "near"
