import {
  to = sagemaker_endpoint.churn
  identity = {
    name = "churn"
  }
}
