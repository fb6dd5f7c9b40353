text = "broken"
