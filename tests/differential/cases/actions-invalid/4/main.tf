action "local_nothing" "a" {}
