# terraform apply -invoke=action.sagemaker_abort.churn
action "sagemaker_abort" "churn" {
  config {
    endpoint_name = "churn"
  }
}
