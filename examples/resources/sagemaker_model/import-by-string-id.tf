import {
  to = sagemaker_model.churn
  id = "churn"
}
