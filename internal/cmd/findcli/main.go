// Command findcli prints the path of the terraform or tofu that the tests use,
// and installs Terraform if there is neither.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

func main() {
	log.SetFlags(0)
	install := flag.String("install", "", "install this `version` of Terraform, whatever is on PATH")
	flag.Parse()

	path, err := find(context.Background(), *install)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}

func find(ctx context.Context, version string) (string, error) {
	if version != "" {
		return tfcli.Install(ctx, version)
	}
	return tfcli.Find(ctx)
}
