# terraform apply -invoke=action.sagemaker_redeploy.churn
action "sagemaker_redeploy" "churn" {
  config {
    endpoint_name = "churn"

    # The new artifact has to answer this on a candidate, before it gets any traffic.
    smoke_test {
      body = jsonencode({ tenure = 12 })
    }

    rollout {
      canary_percent    = 25
      max_error_percent = 1
    }
  }
}
