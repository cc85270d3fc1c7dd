# Requests wait in a queue, so the GPU can be given back while there are none.

# Quota to raise, since a rollout runs two fleets: "ml.g5.xlarge for endpoint usage" to 4.
resource "sagemaker_deployment" "transcribe" {
  name               = "transcribe"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    name          = "main"
    image         = "123456789012.dkr.ecr.us-east-1.amazonaws.com/transcribe:v1"
    instance_type = "ml.g5.xlarge"
  }

  async_inference_config {
    output_config {
      s3_output_path  = "s3://example-results/transcribe/"
      s3_failure_path = "s3://example-results/failures/" # Without it, a failed test looks like a long queue.
    }
  }

  smoke_test {
    body = jsonencode({ audio = "s3://example-results/sample.wav" })
  }

  rollout {
    max_error_percent = 1
  }
}

resource "sagemaker_autoscaling" "transcribe" {
  endpoint_name = sagemaker_deployment.transcribe.name
  variant_name  = "main"
  min_capacity  = 0 # also creates the step policy and the alarm that wake it
  max_capacity  = 2

  # About five queued requests for each instance.
  target_tracking {
    target_value = 5
  }
}
