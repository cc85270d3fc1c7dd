# terraform apply -invoke=action.sagemaker_smoke_test.churn
action "sagemaker_smoke_test" "churn" {
  config {
    endpoint_name = "churn"

    smoke_test {
      body           = jsonencode({ tenure = 12 })
      max_latency_ms = 2000
    }
  }
}
