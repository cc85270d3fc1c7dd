import {
  to = sagemaker_endpoint_configuration.churn
  id = "churn"
}
