output "all" {
  value = module.child
}
