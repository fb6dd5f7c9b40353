services = { web = { note = "n", health = null }, api = { rules = [{ cidr = "10.0.0.0/8", allow = false }, { cidr = "::/0" }] } }
