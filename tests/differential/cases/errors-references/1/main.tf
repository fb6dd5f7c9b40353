output "a" {
  value = var.absent
}

output "b" {
  value = local.absent
}

output "c" {
  value = terraform_data.absent.id
}

output "d" {
  value = module.absent.out
}

output "e" {
  value = data.terraform_remote_state.absent.outputs
}

output "f" {
  value = bare
}

output "g" {
  value = path.absent
}
