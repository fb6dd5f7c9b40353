parts = { "b.sh" = "echo c" }
