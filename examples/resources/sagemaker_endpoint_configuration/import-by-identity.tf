import {
  to = sagemaker_endpoint_configuration.churn
  identity = {
    name = "churn"
  }
}
