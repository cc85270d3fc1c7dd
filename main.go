// Command terraform-provider-sagemaker serves the provider to Terraform and OpenTofu.
package main

import (
	"flag"
	"log"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger, and print how Terraform can attach")
	flag.Parse()
	if err := provider.Serve(provider.Options{Version: version}, *debug); err != nil {
		log.Fatal(err)
	}
}
