text = "three"
