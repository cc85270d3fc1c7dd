resource "sagemaker_deployment" "d" {
 name = "live"
 execution_role_arn = "arn:aws:iam::123456789012:role/serving"
variant {
 inference_components = true
 instance_type = "ml.g5.12xlarge"
}

}

resource "sagemaker_model" "m" {
  name = "app"
  execution_role_arn = "arn:aws:iam::123456789012:role/serving"
  primary_container { image = "registry.example/app:v3" }
}
resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    model_name = sagemaker_model.m.name
    compute_resource_requirements {
      min_memory_required_in_mb              = 1024
      number_of_cpu_cores_required           = 0.3
      number_of_accelerator_devices_required = 1
    }
    
  }
  runtime_config { copy_count = 1 }
  
}