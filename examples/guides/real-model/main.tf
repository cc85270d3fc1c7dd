variable "model" {
  description = "The model to serve: first, retuned, mistaken or careless."
  type        = string
  default     = "first"
}

# Quota to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 2.
resource "sagemaker_deployment" "iris" {
  name               = "iris"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/mlflow-pyfunc:3"
    model_data_url = "s3://example-models/iris/${var.model}.tar.gz"
    instance_type  = "ml.m5.large"
  }

  smoke_test {
    body                     = jsonencode({ inputs = [[5.1, 3.5, 1.4, 0.2], [6.7, 3.0, 5.2, 2.3]] })
    max_difference_from_live = 0.05
  }

  # train.py writes this file.
  replay {
    requests       = "${path.module}/golden.jsonl"
    max_difference = 0.05
  }
}
