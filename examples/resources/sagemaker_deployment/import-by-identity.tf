import {
  to = sagemaker_deployment.churn
  identity = {
    name = "churn"
  }
}
