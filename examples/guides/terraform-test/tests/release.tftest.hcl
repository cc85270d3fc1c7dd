run "first_release" {
  assert {
    condition     = sagemaker_deployment.churn.status == "InService"
    error_message = "The endpoint is not in service."
  }
}

run "second_release" {
  variables {
    release = "v2"
  }

  assert {
    condition     = endswith(sagemaker_deployment.churn.production_variants[0].deployed_images[0].specified_image, ":v2")
    error_message = "The endpoint does not run the second release."
  }
}
