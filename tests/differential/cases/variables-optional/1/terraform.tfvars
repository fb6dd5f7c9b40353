services = { web = {}, api = { port = null, health = { path = "/up" }, rules = [{ cidr = "10.0.0.0/8" }], extra = 1 } }
