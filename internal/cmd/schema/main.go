// Command schema prints the provider's schema for tfplugindocs, without the
// aws_sagemaker_* aliases, which get no pages of their own.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tfcli"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	schemas, err := readSchemas(ctx)
	if err != nil {
		return err
	}
	for address, provider := range schemas.Schemas {
		if !strings.HasSuffix(address, "/"+tfcli.Source()) {
			continue
		}
		dropAliases(provider.ResourceSchemas)
		dropAliases(provider.ResourceIdentitySchemas)
		dropAliases(provider.DataSourceSchemas)
		// tfplugindocs finds a provider outside the hashicorp namespace only by its bare name.
		schemas.Schemas = map[string]*tfjson.ProviderSchema{"sagemaker": provider}
		return json.NewEncoder(os.Stdout).Encode(schemas)
	}
	return fmt.Errorf("the CLI printed no schema for %s", tfcli.Source())
}

func dropAliases[T any](types map[string]T) {
	maps.DeleteFunc(types, func(name string, _ T) bool { return strings.HasPrefix(name, "aws_") })
}

func readSchemas(ctx context.Context) (*tfjson.ProviderSchemas, error) {
	dir, err := os.MkdirTemp("", "schema")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	cli, err := tfcli.Find(ctx)
	if err != nil {
		return nil, err
	}
	binary, err := tfcli.BuildProvider(ctx, dir)
	if err != nil {
		return nil, err
	}
	w, err := tfcli.New(tfcli.Options{CLI: cli, Dir: dir, ProviderBinary: binary})
	if err != nil {
		return nil, err
	}
	if err := w.Write("main.tf", tfcli.RequiredProviders()); err != nil {
		return nil, err
	}
	if _, err := w.Succeed(ctx, "init"); err != nil {
		return nil, err
	}
	out, err := w.Succeed(ctx, "providers", "schema", "-json")
	if err != nil {
		return nil, err
	}
	var schemas tfjson.ProviderSchemas
	return &schemas, json.Unmarshal([]byte(out), &schemas)
}
