import {
  to = sagemaker_deployment.churn
  id = "churn"
}
