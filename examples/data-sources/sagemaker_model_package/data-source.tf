# The group's newest Approved package: approve another, and the next apply rolls it out.
data "sagemaker_model_package" "churn" {
  model_package_group_name = "churn"
}

# Quota to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 2.
resource "sagemaker_deployment" "churn" {
  name               = "churn"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    model_package_name = data.sagemaker_model_package.churn.arn
    instance_type      = "ml.m5.large"
  }

  smoke_test {
    body = jsonencode({ tenure = 12 })
  }

  rollout {
    max_error_percent = 1
  }
}
