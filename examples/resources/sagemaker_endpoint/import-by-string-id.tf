import {
  to = sagemaker_endpoint.churn
  id = "churn"
}
