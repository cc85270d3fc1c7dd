variable "stage" { default = null } # "Production" in that account

data "sagemaker_model_package" "churn" {
  model_package_group_name = "arn:aws:sagemaker:us-east-1:111122223333:model-package-group/churn" # the registry's account
  with_stage               = var.stage
}

# Quota to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 2.
resource "sagemaker_deployment" "churn" {
  name               = "churn"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker" # this account's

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
