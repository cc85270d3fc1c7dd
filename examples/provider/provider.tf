terraform {
  required_providers {
    sagemaker = {
      source = "tfsagemaker/sagemaker"
    }
  }
}

# Credentials come from the usual AWS chain: the environment, a profile or a role.
provider "sagemaker" {
  region = "us-east-1"

  default_tags {
    tags = { team = "ml-platform" }
  }
}
