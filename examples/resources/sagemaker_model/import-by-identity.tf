import {
  to = sagemaker_model.churn
  identity = {
    name = "churn"
  }
}
