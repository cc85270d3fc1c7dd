# Two models behind one endpoint. Weights change in place, with no new fleet:
#   terraform apply -var challenger_percent=50

variable "challenger_percent" {
  description = "The share of the traffic that the new model gets."
  type        = number
  default     = 10
}

# Quotas to raise, since a rollout runs two fleets: "ml.c5.xlarge for endpoint usage" to 8,
# and "Number of instances across active endpoints" to 8.
resource "sagemaker_deployment" "ranking" {
  name               = "ranking"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    name           = "champion"
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/ranking:v1"
    instance_type  = "ml.c5.xlarge"
    instance_count = 2
    weight         = 100 - var.challenger_percent
  }

  variant {
    name           = "challenger"
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/ranking:v2"
    instance_type  = "ml.c5.xlarge"
    instance_count = 2
    weight         = var.challenger_percent
  }

  smoke_test {
    body = jsonencode({ query = "boots" })
  }
}
