run "first_release" {}

run "second_release" {
  variables { release = "v2" }

  assert {
    condition     = sagemaker_deployment.churn.releases[*].outcome == tolist(["serving", "replaced"])
    error_message = "The second release has not replaced the first."
  }
}
