# terraform apply -invoke=action.sagemaker_replay.churn
action "sagemaker_replay" "churn" {
  config {
    endpoint_name = "churn"

    replay {
      requests       = "s3://example-capture/churn/golden.jsonl"
      sample         = 200
      max_latency_ms = 2000
    }
  }
}
