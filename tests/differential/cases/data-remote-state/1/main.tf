data "terraform_remote_state" "network" {
  backend  = "local"
  config   = { path = "network.state" }
  defaults = { zone = "a" }
}

resource "terraform_data" "a" {
  input = data.terraform_remote_state.network.outputs
}
