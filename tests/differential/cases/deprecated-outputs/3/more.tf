output "passed_on" {
  value = module.child.old
}
