resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "settings"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  data = { currency = "EUR" }
}

resource "kubernetes_config_map_v1" "snapshot" {
  metadata {
    generate_name = "snapshot-"
    namespace     = local.namespace
    labels        = { release = local.release }
  }
  data = { taken = "monday" }
}

resource "kubernetes_secret_v1" "credentials" {
  metadata {
    name      = "credentials"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  data = { password = "swordfish" }
}

resource "kubernetes_service_account_v1" "deployer" {
  metadata {
    name      = "deployer"
    namespace = local.namespace
    labels    = { release = local.release }
  }
}

resource "kubernetes_service_v1" "frontdoor" {
  metadata {
    name      = "frontdoor"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  spec {
    selector = { app = "web" }
    port { port = 80 }
  }
}

resource "kubernetes_deployment_v1" "storefront" {
  wait_for_rollout = false
  metadata {
    name      = "storefront"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  spec {
    replicas = 2
    selector { match_labels = { app = "web" } }
    template {
      metadata { labels = { app = "web" } }
      spec {
        container {
          name  = "main"
          image = "shop:1"
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "migration" {
  wait_for_completion = false
  metadata {
    generate_name = "migration-"
    namespace     = local.namespace
    labels        = { release = local.release }
  }
  spec {
    template {
      metadata { labels = { app = "once" } }
      spec {
        restart_policy = "Never"
        container {
          name  = "main"
          image = "shop:1"
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "nightly" {
  metadata {
    name      = "nightly"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  spec {
    schedule = "0 3 * * *"
    job_template {
      metadata {}
      spec {
        template {
          metadata { labels = { app = "report" } }
          spec {
            restart_policy = "Never"
            container {
              name  = "main"
              image = "shop:1"
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_role_v1" "podviewer" {
  metadata {
    name      = "podviewer"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get", "list"]
  }
}

resource "kubernetes_cluster_role_binding_v1" "auditors" {
  metadata {
    name   = "auditors"
    labels = { release = local.release }
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }
  subject {
    kind = "Group"
    name = "finance"
  }
}

resource "kubernetes_ingress_v1" "entrance" {
  metadata {
    name      = "entrance"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  spec {
    default_backend {
      service {
        name = "web"
        port { number = 80 }
      }
    }
  }
}

resource "kubernetes_network_policy_v1" "lockdown" {
  metadata {
    name      = "lockdown"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress"]
  }
}

resource "kubernetes_persistent_volume_claim_v1" "uploads" {
  wait_until_bound = false
  metadata {
    name      = "uploads"
    namespace = local.namespace
    labels    = { release = local.release }
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources { requests = { storage = "1Gi" } }
  }
}

resource "kubernetes_manifest" "declared" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "declared", namespace = local.namespace }
    data       = { release = local.release }
  }
}

resource "kubernetes_config_map_v1_data" "overlay" {
  metadata {
    name      = kubernetes_config_map_v1.shared["first"].metadata[0].name
    namespace = local.namespace
  }
  field_manager = "overlay"
  data          = { overlay = local.release }
}

resource "kubernetes_labels" "ownership" {
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = kubernetes_config_map_v1.shared["second"].metadata[0].name
    namespace = local.namespace
  }
  field_manager = "ownership"
  labels        = { ownership = local.release }
}
