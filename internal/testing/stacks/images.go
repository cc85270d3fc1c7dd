package stacks

// FarImage is in the registry of another region.
const FarImage = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/far:v1"

// The simulator's containers behave as their images' names say.
const (
	V1          = "registry.example/app:v1"
	V2          = "registry.example/app:v2"
	V3          = "registry.example/app:v3"
	Broken      = "registry.example/app:broken"
	Unanswering = "registry.example/app:unanswering"
)

// Flaky passes any smoke test, and fails under load.
const Flaky = "registry.example/app:flaky"
