# Only a controller can finish its delete, so it is not in main.tf.
resource "kubernetes_namespace_v1" "staging" {
  metadata {
    name   = "staging"
    labels = { release = local.release }
  }
}
