ephemeral "random_id" "a" {}
